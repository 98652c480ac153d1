/** Every answer, also one that is not the service's own, as a reply or a DeckardError. */
import type { ErrorCode, ErrorReply } from '#contract';
import { SERVICE_TOO_OLD, VERSION_FIELD } from '#contract/api-version';
import { objectIn } from '#contract/json-object';
import { toCamelCase } from './camel-case.ts';
import { DeckardError } from './errors.ts';

const GATEWAY_REFUSALS: Record<number, [ErrorCode, hint: string]> = {
  401: ['unauthenticated', 'the gateway wants a token'],
  403: [
    'permission_denied',
    'the gateway refused the token or the AWS credentials, or the URL is wrong',
  ],
  404: ['unknown_route', 'check the URL, and that the service is as new as this client'],
  413: ['too_large', 'the request is too large for the gateway'],
  429: ['unavailable', 'the gateway is throttling'],
};

export function replyOf(name: string, status: number, text: string): unknown {
  const body = objectIn(text);
  if (status === 200 && body) return toCamelCase(body);
  const { error } = (body ?? {}) as Partial<ErrorReply>;
  if (error?.field === VERSION_FIELD) {
    throw new DeckardError('unsupported', `${name}: ${SERVICE_TOO_OLD}`, {
      field: error.field,
      status,
    });
  }
  if (typeof error?.code === 'string') {
    throw new DeckardError(error.code, `${name}: ${error.message}`, { field: error.field, status });
  }
  // The gateway's own text is left out: for a bad signature it quotes the session token.
  const [code, hint] = GATEWAY_REFUSALS[status] ?? [
    status >= 500 ? 'unavailable' : 'internal',
    'the answer is not from the service',
  ];
  throw new DeckardError(code, `${name}: status ${status}; ${hint}`, { status });
}
