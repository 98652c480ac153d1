import * as z from 'zod/mini';
import { CALL_NAMES } from './calls.ts';
import * as replies from './replies.ts';
import { CALLS } from './schemas.ts';

const DESCRIPTION =
  'Requests are shown in their canonical form. The service also takes lowerCamelCase field names, ' +
  'numbers as decimal strings, ids as integers, and null for an omitted field.';

const ERROR = { $ref: '#/components/responses/Error' };

function jsonOf(schema: z.ZodMiniType): object {
  const { $schema: _, ...described } = z.toJSONSchema(schema, { unrepresentable: 'any' });
  return { 'application/json': { schema: described } };
}

function operation(operationId: string, summary: string, reply: z.ZodMiniType): object {
  const responses = { 200: { description: 'Done', content: jsonOf(reply) }, default: ERROR };
  return { operationId, summary, responses };
}

export function openApiDocument(version: string): object {
  const calls = CALL_NAMES.map((name) => {
    const { summary, request, reply } = CALLS[name];
    const post = {
      ...operation(name.replace('/', '-'), summary, reply),
      requestBody: { content: jsonOf(request) },
    };
    return [`/v1/${name}`, { post }];
  });
  const health = operation('health', 'Check the cache and storage', replies.health);
  return {
    openapi: '3.1.0',
    info: { title: 'deckard-serverless', version, description: DESCRIPTION },
    servers: [{ url: 'http://127.0.0.1:8080' }],
    security: [{}, { bearer: [] }],
    paths: {
      ...Object.fromEntries(calls),
      '/v1/info': { get: operation('info', 'Read the version and capabilities', replies.info) },
      '/metrics': {
        get: {
          operationId: 'metrics',
          summary: "Read the metrics, in Prometheus's format",
          responses: {
            200: { description: 'Done', content: { 'text/plain': {} } },
            default: ERROR,
          },
        },
      },
      '/health': { get: { ...health, security: [] } },
    },
    components: {
      responses: { Error: { description: 'Refused or failed', content: jsonOf(replies.error) } },
      securitySchemes: { bearer: { type: 'http', scheme: 'bearer' } },
    },
  };
}
