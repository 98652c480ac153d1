/** A checkout's routes and their fields, from the OpenAPI document that another test holds to the code. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';

const choicesOf = (schema) =>
  (schema.anyOf ?? [schema]).flatMap((each) => (each.anyOf ? choicesOf(each) : each));
const typesOf = (schema): string[] => choicesOf(schema).flatMap(({ type = 'any' }) => type);
const valuesOf = (schema): string[] => choicesOf(schema).flatMap((each) => each.enum ?? []);

/** The schema and all those within it, each with its path and whether it must be there. */
function* walk(path: string, schema, isRequired = true) {
  yield { path, schema, isRequired };
  for (const { properties = {}, required = [], items } of choicesOf(schema)) {
    for (const [name, field] of Object.entries(properties))
      yield* walk(`${path}.${name}`, field, required.includes(name));
    if (items) yield* walk(`${path}[]`, items);
  }
}

/** A request may come to accept more, so each thing that it accepts is a fact of its own. */
const requestFacts = ({ path, schema, isRequired }) => [
  ...typesOf(schema).map((type) => `${path} takes ${type}`),
  ...valuesOf(schema).map((value) => `${path} = ${value}`),
  ...(isRequired ? [] : [`${path} is optional`]),
];

/** A reply's field may not come to hold another type, so its types are one fact. */
const replyFacts = ({ path, schema, isRequired }) => [
  `${path} is ${typesOf(schema).sort().join(' or ')}`,
  ...valuesOf(schema).map((value) => `${path} = ${value}`),
  ...(isRequired ? [`${path} is always there`] : []),
];

/** A field that is new and required would refuse every request that works today. */
const demands = ({ path, schema: { required = [], properties } }) =>
  properties ? [`${path} needs only [${required.toSorted()}]`] : [];

export function routes(checkout: string): string[] {
  const text = readFileSync(join(checkout, 'docs/openapi.json'), 'utf8');
  const { schemas } = JSON.parse(text).components;
  const inline = (_, value) => {
    const named = schemas?.[value?.$ref?.split('/schemas/')[1]];
    return named ? JSON.parse(JSON.stringify(named), inline) : value;
  };
  const { paths, components } = JSON.parse(text, inline);
  const fieldsOf = (name: string, body) => {
    const schema = body?.content['application/json']?.schema;
    return schema ? [...walk(name, schema)] : [];
  };
  const facts = fieldsOf('any error', components.responses.Error).flatMap(replyFacts);
  for (const [path, methods] of Object.entries(paths)) {
    for (const [method, { requestBody, responses }] of Object.entries(methods)) {
      const route = `${method.toUpperCase()} ${path}`;
      const request = fieldsOf(`${route} request`, requestBody);
      const reply = fieldsOf(`${route} reply`, responses[200]);
      facts.push(route, ...request.flatMap(requestFacts), ...request.flatMap(demands));
      facts.push(...reply.flatMap(replyFacts));
    }
  }
  return facts;
}
