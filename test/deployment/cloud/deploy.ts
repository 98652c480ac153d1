/** Stands a synthesized template up on this machine. It knows nothing of the source that made it. */
import { CreateTableCommand, DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { servers, uniqueName } from '../../support/engines.ts';
import { startAwsEndpoint } from './aws-endpoint.ts';
import { startGateway } from './gateway.ts';
import { roleMay } from './iam.ts';
import { createFunction } from './lambda.ts';
import { functionIn, resolveTemplate } from './template.ts';

/** `secrets` is read at each request, so changing it is a rotation. */
export async function deploy(
  { template, folder },
  secrets: Record<string, string>,
  now: () => number,
) {
  const stack = resolveTemplate(template, uniqueName());
  const dynamo = new DynamoDBClient({ endpoint: servers.dynalite });
  for (const { id, KeySchema, AttributeDefinitions, BillingMode } of stack.all('DynamoDB::Table')) {
    await dynamo.send(
      new CreateTableCommand({
        TableName: stack.nameOf(id),
        KeySchema,
        AttributeDefinitions,
        BillingMode,
      }),
    );
  }
  dynamo.destroy();

  const logs: string[] = [];
  const aws = await startAwsEndpoint(stack, servers.dynalite, secrets);
  const surroundings = { folder, awsEndpoint: aws.uri, now, log: (text) => logs.push(text) };
  const functions = new Map(
    stack.all('Lambda::Function').map((each) => [each.id, createFunction(each, surroundings)]),
  );
  const gateway = await startGateway(stack, functions, now);

  return {
    url: stack.outputs.Url.Value.replace(/^https:\/\/[^/]+/, gateway.origin),
    logs,
    denied: aws.denied,
    secretReads: aws.secretReads,
    loadedFiles: () => [...functions.values()].flatMap(({ loaded }) => [...loaded]),
    roleNamed: (name: string) => stack.all('IAM::Role').find(({ id }) => id.startsWith(name)).id,
    async fireSchedules() {
      const reports = [];
      for (const { Target } of stack.all('Scheduler::Schedule')) {
        if (!roleMay(stack, Target.RoleArn, 'lambda:InvokeFunction', Target.Arn))
          throw new Error(`No permission to invoke ${Target.Arn}`);
        reports.push(await functions.get(functionIn(Target.Arn)).invoke(JSON.parse(Target.Input)));
      }
      return reports;
    },
    remove: async () =>
      void (await Promise.all([gateway, aws, ...functions.values()].map((each) => each.remove()))),
  };
}
