import { fileURLToPath } from 'node:url';
import { Duration, type Stack } from 'aws-cdk-lib';
import { Code, Function as LambdaFunction, Runtime } from 'aws-cdk-lib/aws-lambda';
import type { DeckardQueue } from 'deckard-serverless/cdk';

const FOLDER = fileURLToPath(new URL('.', import.meta.url));

export function syncInPython(stack: Stack, queue: DeckardQueue): void {
  const sync = new LambdaFunction(stack, 'Sync', {
    code: Code.fromAsset(FOLDER),
    handler: 'handler.handler',
    runtime: Runtime.PYTHON_3_13,
    timeout: Duration.minutes(1),
  });
  queue.addRelay({ queue: 'sync', function: sync });
}
