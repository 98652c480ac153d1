import { Batcher } from './batches.ts';
import type { CallOptions, Connection } from './connection.ts';
import { DeckardError, ITEM_PATH } from './errors.ts';
import type { NewMessage, ReplyOf } from './types.ts';

export interface AddOptions extends CallOptions {
  /** Called after each request, with the totals so far. */
  onProgress?(counts: ReplyOf<'add'>): void;
}

/** Sends one request at a time, so the order holds, while it gathers the next. */
export async function addAll(
  connection: Connection,
  messages: Iterable<NewMessage<unknown>> | AsyncIterable<NewMessage<unknown>>,
  { onProgress, ...options }: AddOptions = {},
): Promise<ReplyOf<'add'>> {
  const totals = { createdCount: 0, updatedCount: 0 };
  let sending: Promise<void> | undefined;

  async function send(batch: NewMessage[]): Promise<void> {
    const reply = await connection
      .call('add', { messages: batch }, options)
      .catch((error: unknown) => {
        throw rebased(error, totals.createdCount + totals.updatedCount);
      });
    totals.createdCount += reply.createdCount;
    totals.updatedCount += reply.updatedCount;
    onProgress?.({ ...totals });
  }

  const batcher = new Batcher<NewMessage>();
  try {
    for await (const message of messages) {
      const full = batcher.push(message as NewMessage);
      if (!full) continue;
      await sending;
      sending = send(full);
      // It is awaited before the next is sent, but may fail sooner.
      sending.catch(() => {});
    }
  } finally {
    // Also when the source fails: all that came before its fault goes in.
    await sending;
    const rest = batcher.take();
    if (rest) await send(rest);
  }
  return totals;
}

/** Has the error count from the first message of all, not of its request. */
function rebased(error: unknown, accepted: number): unknown {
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
