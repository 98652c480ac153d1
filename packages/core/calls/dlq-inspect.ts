import type { DeadLetter, Reply, Request } from '#contract';
import { readRules } from '../dead-letters/amend.ts';
import { isOpen } from '../dead-letters/readers.ts';
import { oldestAtMs, select, withContents } from '../dead-letters/select.ts';
import { segmentsThrough, storedBytes, storedEntries } from '../model/ledger.ts';
import { type Death, FOREVER_MS } from '../model/message.ts';
import { toMessage } from '../model/reply.ts';
import type { Context } from '../ports/context.ts';
import { describeError, UnreadableRecord } from '../ports/errors.ts';

export async function readLog(
  context: Context,
  { queue_prefix, ...selection }: Request<'dlq/read'>,
): Promise<Reply<'dlq/read'>> {
  const ledger = await context.storage.ledgers.read(queue_prefix);
  const { letters, next, done } = await select(context, ledger, selection);
  const entries: DeadLetter[] = [];
  for (const [letter, content] of await withContents(context, queue_prefix, letters)) {
    const { position, atMs, record } = letter;
    const message = toMessage({ ...record, phase: 'dying', dueAtMs: FOREVER_MS }, content, null);
    if (message instanceof UnreadableRecord) {
      context.log.error('Passed over an unreadable dead letter', describeError(message));
    } else {
      entries.push({ position, dead_at_ms: atMs, ...(record.state.death as Death), message });
    }
  }
  return { entries, next, done };
}

export async function logStats(
  context: Context,
  { queue_prefix }: Request<'dlq/stats'>,
): Promise<Reply<'dlq/stats'>> {
  const [ledger, rules] = await Promise.all([
    context.storage.ledgers.read(queue_prefix),
    readRules(context, queue_prefix),
  ]);
  const { books, tail } = ledger;
  return {
    entries: storedEntries(ledger),
    segments: segmentsThrough(books, tail, rules.segmentEntries),
    bytes: storedBytes(ledger),
    max_bytes: rules.maxBytes,
    oldest_at_ms: await oldestAtMs(context, ledger),
    last_position: tail,
    segment_start: books.segmentStart,
    segment_entries: rules.segmentEntries,
    cleaned_segments: books.cleanedSegments,
    cleaned_events: books.cleanedEvents,
    dropped_events: books.droppedEvents + ledger.refused,
    expired_events: books.expiredEvents,
    readers: books.readers.map((reader) => ({
      reader: reader.name,
      position: reader.position,
      open: isOpen(reader, context.now()),
    })),
  };
}
