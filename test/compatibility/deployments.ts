/** What an upgrade of a deployed stack must leave as it is, lest it lose data or change an address. */
import { mkdtempSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** By type, the properties that name a resource, or whose change makes CloudFormation replace it. */
const LASTING = {
  'AWS::DynamoDB::Table': ['TableName', 'KeySchema', 'LocalSecondaryIndexes'],
  'AWS::DynamoDB::GlobalTable': ['TableName', 'KeySchema', 'LocalSecondaryIndexes'],
  'AWS::ElastiCache::ServerlessCache': ['ServerlessCacheName', 'KmsKeyId', 'SubnetIds'],
  'AWS::SecretsManager::Secret': ['Name', 'GenerateSecretString'],
  'AWS::Logs::LogGroup': ['LogGroupName'],
  'AWS::ApiGatewayV2::Api': ['ProtocolType'],
  'AWS::ApiGatewayV2::Stage': ['ApiId', 'StageName'],
  'AWS::ApiGatewayV2::DomainName': ['DomainName'],
  'AWS::ApiGatewayV2::ApiMapping': ['ApiId', 'DomainName', 'ApiMappingKey'],
  'AWS::ApiGateway::RestApi': [],
  'AWS::ApiGateway::Stage': ['RestApiId', 'StageName'],
  'AWS::ApiGateway::DomainName': ['DomainName'],
  'AWS::ApiGateway::BasePathMapping': ['DomainName', 'BasePath'],
  // The new route is created before the old one is deleted, so a new id for one fails the deploy.
  'AWS::ApiGatewayV2::Route': ['ApiId', 'RouteKey'],
  'AWS::ApiGateway::Resource': ['RestApiId', 'ParentId', 'PathPart'],
  'AWS::ApiGateway::Method': ['RestApiId', 'ResourceId', 'HttpMethod'],
  'AWS::EC2::VPC': ['CidrBlock', 'InstanceTenancy'],
  'AWS::EC2::Subnet': ['VpcId', 'CidrBlock', 'AvailabilityZone'],
  'AWS::EC2::SecurityGroup': ['VpcId', 'GroupName', 'GroupDescription'],
  'AWS::EC2::EIP': [],
};

/** These tell a function where the data is. */
const ADDRESS = /^DECKARD_(CACHE_|STORAGE_|DYNAMODB_|MONGODB_|REDIS_|ELASTIC_|TOKENS_)/;

function lastingFacts({ stackName, template: { Resources, Outputs } }): string[] {
  const facts = [`stack ${stackName}`];
  const note = (name: string, value) => facts.push(`${name} ${JSON.stringify(value)}`);
  for (const [id, { Type, Properties = {}, DeletionPolicy }] of Object.entries(Resources)) {
    if (Type in LASTING) {
      const properties = LASTING[Type].map((name) => [name, Properties[name]]);
      note(`${Type} ${id}`, { ...Object.fromEntries(properties), DeletionPolicy });
    }
    for (const [name, value] of Object.entries(Properties.Environment?.Variables ?? {}))
      if (ADDRESS.test(name)) note(`variable ${name}`, value);
  }
  for (const [name, { Value }] of Object.entries(Outputs)) note(`output ${name}`, Value);
  return [...new Set(facts)].sort();
}

/** Throws if the checkout's app does not know one of the context's keys. */
export async function deploymentOf(checkout: string, context: object): Promise<string[]> {
  const { App } = createRequire(join(checkout, 'package.json'))('aws-cdk-lib');
  const { addQueueStack } = await import(join(checkout, 'infra/stack.ts'));
  const outdir = mkdtempSync(join(tmpdir(), 'deckard-'));
  try {
    const app = new App({
      outdir,
      context: { ...context, 'aws:cdk:disable-asset-staging': true },
      // The CDK's own lint of a template takes most of a synthesis's time, and the deployment tests run it.
      builtinCloudFormationValidation: false,
    });
    addQueueStack(app);
    return lastingFacts(app.synth().stacks[0]);
  } finally {
    rmSync(outdir, { recursive: true });
  }
}

/** Between them, a checkout's sets of options use every context key that it has. */
export async function recordDeployments(checkout: string) {
  const { OPTION_SETS } = await import(join(checkout, 'test/deployment/option-sets.ts'));
  const deployments = {};
  for (const [name, context] of Object.entries(OPTION_SETS))
    deployments[name] = { context, lasting: await deploymentOf(checkout, context) };
  return deployments;
}
