import { App } from 'aws-cdk-lib';
import { OptionsError } from './construct/validate.ts';
import { addQueueStack } from './stack.ts';

try {
  addQueueStack(new App());
} catch (error) {
  if (!(error instanceof OptionsError)) throw error;
  console.error(error.message);
  process.exit(1);
}
