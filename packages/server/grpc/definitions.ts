import { fileURLToPath } from 'node:url';
import { loadSync, type MessageTypeDefinition, type ServiceDefinition } from '@grpc/proto-loader';

export const SERVICE_NAME = 'blipai.deckard.Deckard';

/** This file is one folder below `proto`'s, both as source and as built. */
const PROTO = fileURLToPath(new URL('../proto/deckard.proto', import.meta.url));

/** Numbers hold every int64 that the API accepts. */
const DEFINITIONS = loadSync(PROTO, { keepCase: true, longs: Number });

export const SERVICE = DEFINITIONS[SERVICE_NAME] as ServiceDefinition;

export const PULL_RESPONSE = DEFINITIONS['blipai.deckard.PullResponse'] as MessageTypeDefinition<
  object,
  object
>;

export const VALUE = loadSync('google/protobuf/struct.proto')[
  'google.protobuf.Value'
] as MessageTypeDefinition<object, object>;
