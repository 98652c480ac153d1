import { App } from 'aws-cdk-lib';
import { addQueueStack } from '../stack.ts';

// LocalStack does not check IAM by default, so the functions must not ask for proof that it has.
for (const lambda of Object.values(addQueueStack(new App()).functions)) {
  if (lambda.node.tryGetContext('auth') === undefined)
    lambda.addEnvironment('DECKARD_GATEWAY_AUTH', '');
}
