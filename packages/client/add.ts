import { sendInBatches } from './batches.ts';
import type { CallOptions, Connection } from './connection.ts';
import { DeckardError, ITEM_PATH } from './errors.ts';
import { withJson } from './json.ts';
import type { NewMessage, ReplyOf } from './types.ts';

export interface AddOptions extends CallOptions {
  /** Called after each request, with the totals so far. */
  onProgress?(counts: ReplyOf<'add'>): void;
}

export async function addAll(
  connection: Connection,
  messages: Iterable<NewMessage<unknown>> | AsyncIterable<NewMessage<unknown>>,
  { onProgress, ...options }: AddOptions = {},
): Promise<ReplyOf<'add'>> {
  const totals = { createdCount: 0, updatedCount: 0 };
  await sendInBatches(messages, async (batch, json) => {
    const request = withJson({ messages: batch as NewMessage[] }, `{"messages":${json}}`);
    const reply = await connection.call('add', request, options).catch((error: unknown) => {
      throw countedFromFirst(error, totals.createdCount + totals.updatedCount);
    });
    totals.createdCount += reply.createdCount;
    totals.updatedCount += reply.updatedCount;
    onProgress?.({ ...totals });
  });
  return totals;
}

/** Makes the index in an error count from the add's first message, not from its request's first. */
function countedFromFirst(error: unknown, accepted: number): unknown {
  if (!(error instanceof DeckardError)) return error;
  const shift = (text: string): string =>
    text.replace(ITEM_PATH, (_, index) => `messages[${Number(index) + accepted}]`);
  const { code, message, field, status, cause } = error;
  return new DeckardError(code, shift(message), {
    field: field && shift(field),
    status,
    cause,
    accepted,
  });
}
