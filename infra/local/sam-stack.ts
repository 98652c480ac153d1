import { type App, Stack } from 'aws-cdk-lib';
import { Architecture, type CfnFunction } from 'aws-cdk-lib/aws-lambda';
import { Secret } from 'aws-cdk-lib/aws-secretsmanager';
import { DeckardQueue } from '../construct/index.ts';

/** SAM has no IAM, Secrets Manager or tables, so the functions go straight to compose.yaml's engines. */
const ENVIRONMENT = {
  DECKARD_GATEWAY_AUTH: '',
  DECKARD_CACHE_SECRET: '',
  DECKARD_CACHE_URI: 'redis://redis:6379',
  DECKARD_STORAGE_URI: 'http://dynamodb:8000',
  DECKARD_DYNAMODB_TABLE: 'deckard',
};

/** For `sam local` only. */
export function addSamStack(app: App): void {
  const stack = new Stack(app, 'DeckardSam');
  const queue = new DeckardQueue(stack, 'Queue', {
    cache: { type: 'redis', secret: Secret.fromSecretNameV2(stack, 'Secret', 'unused') },
    architecture: process.arch === 'arm64' ? Architecture.ARM_64 : Architecture.X86_64,
  });
  for (const [id, lambda] of Object.entries(queue.functions)) {
    // SAM would name each after its construct, and so call them all "Function".
    (lambda.node.defaultChild as CfnFunction).addMetadata('SamResourceId', id);
    for (const [name, value] of Object.entries(ENVIRONMENT)) lambda.addEnvironment(name, value);
  }
}
