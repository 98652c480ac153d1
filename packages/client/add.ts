import { sendInBatches } from './batches.ts';
import type { CallOptions, Connection } from './connection.ts';
import { renumbered } from './errors.ts';
import { toJson, withJson } from './json.ts';
import type { NewMessage, ReplyOf, RequestOf, Source } from './types.ts';

export type AddRequest<Payload> = Omit<RequestOf<'add'>, 'messages'> & {
  messages: Source<NewMessage<Payload>>;
};

export interface AddOptions extends CallOptions {
  /** Called after each request, with the totals so far. */
  onProgress?(counts: ReplyOf<'add'>): void;
}

export async function addAll(
  connection: Connection,
  { messages, ifMissing }: AddRequest<unknown>,
  { onProgress, ...options }: AddOptions = {},
): Promise<ReplyOf<'add'>> {
  const choices = { ifMissing };
  const totals = { createdCount: 0, updatedCount: 0, skippedCount: 0 };
  const start = toJson({ ...choices, messages: 0 }).slice(0, -'0}'.length);
  let accepted = 0;
  await sendInBatches(messages, async (batch, json) => {
    const request = withJson({ ...choices, messages: batch as NewMessage[] }, `${start}${json}}`);
    const reply = await connection.call('add', request, options).catch((error: unknown) => {
      throw renumbered(error, (index) => index + accepted, accepted);
    });
    accepted += batch.length;
    totals.createdCount += reply.createdCount;
    totals.updatedCount += reply.updatedCount;
    // The first release does not count these.
    totals.skippedCount += reply.skippedCount ?? 0;
    onProgress?.({ ...totals });
  });
  return totals;
}
