import { fileURLToPath } from 'node:url';
import { loadSync, type MessageTypeDefinition, type ServiceDefinition } from '@grpc/proto-loader';

export const SERVICE_NAME = 'blipai.deckard.Deckard';

/** The proto lies beside this file in the source, and in dist/proto once built. */
const includeDirs = ['.', '../proto'].map((path) => fileURLToPath(new URL(path, import.meta.url)));

/** Numbers hold every int64 that the API accepts. */
const DEFINITIONS = loadSync('deckard.proto', { includeDirs, keepCase: true, longs: Number });

export const SERVICE = DEFINITIONS[SERVICE_NAME] as ServiceDefinition;

export const PULL_RESPONSE = DEFINITIONS['blipai.deckard.PullResponse'] as MessageTypeDefinition<
  object,
  object
>;

export const VALUE = loadSync('google/protobuf/struct.proto')[
  'google.protobuf.Value'
] as MessageTypeDefinition<object, object>;
