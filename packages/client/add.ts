import { fitsARequest, sendInBatches } from './batches.ts';
import { toCamelCase } from './camel-case.ts';
import type { CallOptions, Connection } from './connection.ts';
import { DeckardError, renumbered, withIndexes } from './errors.ts';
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
  { messages, ...given }: AddRequest<unknown>,
  { onProgress, ...options }: AddOptions = {},
): Promise<ReplyOf<'add'>> {
  const { ifExists, ifMissing, onInvalid } = toCamelCase(given);
  const choices = { ifExists, ifMissing, onInvalid };
  const start = toJson({ ...choices, messages: 0 }).slice(0, -'0}'.length);
  const totals: ReplyOf<'add'> = { createdCount: 0, updatedCount: 0, skippedCount: 0, invalid: [] };
  /** What could not be sent goes as a null, which the service reports in its place. */
  const unsendable = new Map<number, DeckardError>();
  let accepted = 0;

  async function send(batch: unknown[], json: string): Promise<void> {
    const request = withJson({ ...choices, messages: batch as NewMessage[] }, `${start}${json}}`);
    const shift = (index: number): number => index + accepted;
    const reply = await connection.call('add', request, options).catch((error: unknown) => {
      throw renumbered(error, shift, accepted);
    });
    // The first release reports neither of these.
    const { skippedCount = 0, invalid = [] } = reply;
    for (const each of invalid) {
      const index = shift(each.index);
      const { field, message } = unsendable.get(index) ?? withIndexes(each, shift);
      totals.invalid.push({ index, field: field ?? '', message });
    }
    accepted += batch.length;
    totals.createdCount += reply.createdCount;
    totals.updatedCount += reply.updatedCount;
    totals.skippedCount += skippedCount;
    onProgress?.({ ...totals });
  }

  await sendInBatches(messages, send, (message, index) => {
    try {
      return jsonOf(message, index);
    } catch (error) {
      if (onInvalid !== 'skip') throw error;
      unsendable.set(index, error as DeckardError);
      return 'null';
    }
  });
  return totals;
}

function jsonOf(message: unknown, index: number): string {
  const json = toJson(message, ['messages', index], index);
  if (fitsARequest(json)) return json;
  const field = `messages[${index}]`;
  throw new DeckardError('too_large', `${field} is too large for any request`, {
    field,
    accepted: index,
  });
}
