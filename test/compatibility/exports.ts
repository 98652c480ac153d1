/** What a program can import from a checkout's package: at run time, and as types. */
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { API, SymbolFlags } from 'typescript/sync';

/** As deep as `DeckardQueueProps.domain.truststore.key`. */
const TYPE_DEPTH = 3;

function entriesOf(checkout: string) {
  const { exports } = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));
  return Object.entries(exports)
    .map(([name, entry]) => [name, entry.import ?? entry])
    .filter(([, { types }]) => types);
}

/** Its own and inherited ones, without those of the language's and the CDK's base classes. */
function membersOf(object): string[] {
  const isOurs = (each) => !['Object', 'Error', 'Construct'].includes(each.constructor.name);
  const parent = Object.getPrototypeOf(object);
  const names = [
    ...Object.getOwnPropertyNames(object),
    ...(isOurs(parent) ? membersOf(parent) : []),
  ];
  return names.filter((name) => name !== 'constructor');
}

export async function runtimeExports(checkout: string): Promise<string[]> {
  const facts = [];
  const note = (owner, object) =>
    facts.push(...membersOf(object).map((name) => `${owner}.${name}`));
  const modules = {};
  for (const [entry, { default: file }] of entriesOf(checkout)) {
    modules[entry] = await import(join(checkout, file));
    for (const [name, value] of Object.entries(modules[entry])) {
      facts.push(`${entry} ${name}`);
      if (value.prototype) note(`${entry} ${name}`, value.prototype);
    }
  }
  const queue = await modules['./testing'].startTestQueue();
  const worker = queue.deckard.work({ queue: 'q' }, () => {});
  note('a test queue', queue);
  note('a client', queue.deckard);
  note('a client.dlq', queue.deckard.dlq);
  note('a worker', worker);
  await worker.stop();
  await queue.stop();
  return facts;
}

/** Asks the compiler about the sources, since `npm run build` writes no declarations. */
export function typeExports(checkout: string): string[] {
  const api = new API({ cwd: checkout });
  try {
    const openProjects = [join(checkout, 'tsconfig.types.json')];
    const [{ program, checker }] = api.createSnapshot({ openProjects }).getProjects();

    const isOurs = ({ name, declarations }) =>
      !/^(__)?#/.test(name) &&
      !declarations.some(({ path }) => path.includes('/node_modules/') && !path.includes('/zod/'));

    function fieldsOf(path: string, type, depth: number): string[] {
      if (type.isUnionType()) return type.getTypes().flatMap((each) => fieldsOf(path, each, depth));
      if (type.isStringLiteralType()) return [`${path} = ${type.value}`];
      if (depth === 0 || !(type.isObjectType() || type.isIntersectionType())) return [];
      return checker
        .getPropertiesOfType(type)
        .filter(isOurs)
        .flatMap((field) => [
          `${path}.${field.name}`,
          ...fieldsOf(`${path}.${field.name}`, checker.getTypeOfSymbol(field), depth - 1),
        ]);
    }

    return entriesOf(checkout).flatMap(([entry, { types }]) => {
      const source = join(checkout, types.replace('dist/types/', '').replace(/\.d\.m?ts$/, '.ts'));
      const module = checker.getSymbolAtLocation(program.getSourceFile(source));
      return checker.getExportsOfModule(module).flatMap((exported) => {
        const path = `${entry} ${exported.name}`;
        const isAlias = exported.flags & SymbolFlags.Alias;
        const symbol = isAlias ? checker.getAliasedSymbol(exported) : exported;
        return [path, ...fieldsOf(path, checker.getDeclaredTypeOfSymbol(symbol), TYPE_DEPTH)];
      });
    });
  } finally {
    api.close();
  }
}
