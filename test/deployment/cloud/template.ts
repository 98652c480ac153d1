/** Does what CloudFormation does to a template: gives each resource its names, and fills them in. */
import { resourcesOf } from '../synthesize.ts';

export const REGION = 'us-east-1';
const ACCOUNT = '111122223333';

const PSEUDO = {
  'AWS::Partition': 'aws',
  'AWS::Region': REGION,
  'AWS::AccountId': ACCOUNT,
  'AWS::URLSuffix': 'amazonaws.com',
};

const arn = (service: string, resource: string) =>
  `arn:aws:${service}:${REGION}:${ACCOUNT}:${resource}`;

export function resolveTemplate(template, uniqueName: string) {
  function ref(id: string) {
    const resource = template.Resources[id];
    if (resource?.Type === 'AWS::DynamoDB::Table') return uniqueName + id;
    // Nothing listens there, so a sender that overlooked its endpoint would still stay on this machine.
    if (resource?.Type === 'AWS::SQS::Queue') return `http://127.0.0.1:1/${ACCOUNT}/${id}`;
    return PSEUDO[id] ?? resource?.Properties?.StageName ?? id;
  }

  function attribute(id: string, name: string) {
    if (name === 'ApiEndpoint') return `https://${id}.execute-api.${REGION}.amazonaws.com`;
    if (name === 'RootResourceId') return 'root';
    const type = template.Resources[id].Type;
    if (type === 'AWS::DynamoDB::Table') return arn('dynamodb', `table/${ref(id)}`);
    if (type === 'AWS::SQS::Queue') return arn('sqs', id);
    return type === 'AWS::Lambda::Function' ? arn('lambda', `function:${id}`) : id;
  }

  const exported = (name: string) =>
    Object.values(template.Outputs).find(({ Export }) => Export?.Name === name).Value;

  function resolve(value) {
    if (typeof value !== 'object' || value === null) return value;
    if (Array.isArray(value)) return value.map(resolve);
    if (value.Ref) return ref(value.Ref);
    if (value['Fn::GetAtt']) return attribute(...value['Fn::GetAtt']);
    if (value['Fn::ImportValue']) return resolve(exported(value['Fn::ImportValue']));
    if (value['Fn::Sub']) return value['Fn::Sub'].replace(/\$\{(.+?)\}/g, (_, id) => ref(id));
    const inner = Object.fromEntries(
      Object.entries(value).map(([key, each]) => [key, resolve(each)]),
    );
    if (inner['Fn::Join']) return inner['Fn::Join'][1].join(inner['Fn::Join'][0]);
    if (inner['Fn::Split']) return inner['Fn::Split'][1].split(inner['Fn::Split'][0]);
    if (inner['Fn::Select']) return inner['Fn::Select'][1][inner['Fn::Select'][0]];
    const unknown = Object.keys(inner).find((key) => key.startsWith('Fn::'));
    if (unknown) throw new Error(`${unknown} is not supported here`);
    return inner;
  }

  const resolved = { Resources: resolve(template.Resources) };
  return {
    outputs: resolve(template.Outputs),
    all: (type: string) => resourcesOf(resolved, type),
    nameOf: ref,
    arn,
  };
}

export type Stack = ReturnType<typeof resolveTemplate>;

/** Takes the function's id out of its ARN, or of a gateway's URI for it. */
export const functionIn = (text: string) => /:function:(\w+)/.exec(text)[1];
