/** Forwards the page's calls to a queue that is elsewhere, with this process's credentials. */
import {
  bodyOf,
  errorReply,
  type GatewayEvent,
  type GatewayResult,
  jsonReply,
  methodOf,
} from '#api';
import { type Deckard, DeckardError } from '#client';
import { toSnakeCase } from '#client/camel-case';
import { ApiError, type CallName, ERROR_STATUS, type ErrorCode, parseRequest } from '#contract';
import { ANSWER_MS } from './patience.ts';

/** All that the page calls. */
const FORWARDED: CallName[] = [
  'add',
  'count',
  'remove',
  'run-now',
  'find',
  'unlock-queue',
  'get-by-id',
  'list-queues',
  'list-messages',
  'purge',
  'edit-queue',
  'get-queue',
  'dlq/read',
  'dlq/summary',
  'dlq/redrive',
  'dlq/delete',
  'dlq/list-logs',
  'dlq/stats',
  'dlq/delete-reader',
];

export async function forward(deckard: Deckard, event: GatewayEvent): Promise<GatewayResult> {
  const name = FORWARDED.find((each) => event.rawPath === `/v1/${each}`);
  if (!name || methodOf(event) !== 'POST')
    throw new ApiError('unknown_route', 'the console makes no such call');
  const request = parseRequest(name, bodyOf(event));
  try {
    // Only the page knows what may be sent again.
    return jsonReply(
      toSnakeCase(
        await deckard.call(name, request as never, { retries: 0, timeoutMs: ANSWER_MS }),
      ) as object,
    );
  } catch (error) {
    if (!(error instanceof DeckardError)) throw error;
    // The page's client knows `unsupported` by its field, as this one did.
    const code = (error.code in ERROR_STATUS ? error.code : 'invalid_argument') as ErrorCode;
    return errorReply(new ApiError(code, error.message.replace(`${name}: `, ''), error.field));
  }
}
