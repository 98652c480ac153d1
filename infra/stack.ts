import { type App, CfnOutput, Stack } from 'aws-cdk-lib';
import { DeckardQueue } from './construct/index.ts';
import { propsFrom } from './context-props.ts';
import { ContextValues } from './context-values.ts';

/** One stack with one queue, as the app's context describes it. */
export function addQueueStack(app: App): DeckardQueue {
  const values = new ContextValues(app);
  const stack = new Stack(app, values.text('stackName') ?? 'Deckard', {
    description: 'A cyclic priority queue (deckard-serverless)',
  });
  const props = propsFrom(stack, values);
  values.refuseUnused();
  const queue = new DeckardQueue(stack, 'Queue', props);

  const outputs = {
    Url: queue.url,
    DomainTarget: queue.domainTarget,
    Table: queue.table?.tableName,
    SecurityGroup: queue.securityGroup?.securityGroupId,
  };
  for (const [name, value] of Object.entries(outputs)) {
    if (value !== undefined) new CfnOutput(stack, name, { value });
  }
  return queue;
}
