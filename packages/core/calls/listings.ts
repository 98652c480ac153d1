import * as z from 'zod/mini';
import { LIMITS, type Message, type Reply, type Request } from '#contract';
import { cursorName, fromCursor, nameIn, toCursor } from '../cursors.ts';
import { chunksBySize, takeWhile, zip } from '../lists.ts';
import { REPLY_BUDGET_BYTES } from '../model/bounds.ts';
import { pageSize } from '../model/defaults.ts';
import { describeError, UnreadableRecord } from '../model/errors.ts';
import { type Entry, isExpired, type Phase } from '../model/message.ts';
import { replyBytes, toMessage } from '../model/reply.ts';
import { FOREVER_MS } from '../model/values.ts';
import type { Place } from '../ports/cache/listings.ts';
import type { Context } from '../ports/context.ts';
import { countAfterHelping } from '../recovery/rebuild.ts';
import { asOf } from './inspect.ts';

const LISTED_PHASES = ['ready', 'leased', 'locked', 'dying'] as const;

/** Only expired or wide messages make a listing take more than one read for each phase. */
const MAX_READS = 12;

const messageCursor = z.tuple([
  z.enum(LISTED_PHASES),
  z.number().check(z.gte(0), z.lte(LIMITS.maxScore)),
  cursorName,
]);

export async function listQueues(
  context: Context,
  { queue_prefix, queue, limit, cursor }: Request<'list-queues'>,
): Promise<Reply<'list-queues'>> {
  const after = nameIn(cursor);
  const size = pageSize(limit);
  await countAfterHelping(context, queue ?? (queue_prefix || null));
  const found = queue
    ? [queue]
    : await context.cache.listings.queueNames({
        after,
        limit: size + 1,
        prefix: queue_prefix || undefined,
      });
  const names = found.slice(0, size);
  const queues = zip(names, await context.cache.listings.depths(names))
    .map(([queue, census]) => ({ queue, ...census }))
    .filter(({ ready, leased, locked }) => ready + leased + locked > 0);
  return { queues, cursor: found.length > size ? toCursor(names.at(-1)) : null };
}

export async function listMessages(
  context: Context,
  { queue, state, limit, cursor }: Request<'list-messages'>,
): Promise<Reply<'list-messages'>> {
  const [phase, rank, id] = cursor
    ? fromCursor(messageCursor, cursor)
    : (['ready', 0, ''] as const);
  await countAfterHelping(context, queue);
  const nowMs = context.now();
  const size = pageSize(limit);
  const { found, stoppedAt } = await walk(
    context,
    queue,
    rangesOf(state, nowMs),
    { phase, rank, id },
    size + 1,
  );
  const [entries = []] = chunksBySize(found.slice(0, size), REPLY_BUDGET_BYTES, replyBytes);

  const messages: Message[] = [];
  for (const [entry, stored] of zip(entries, await context.storage.readMessages(entries))) {
    if (!stored || (!(stored instanceof UnreadableRecord) && isExpired(stored, nowMs))) continue;
    const message =
      stored instanceof UnreadableRecord
        ? stored
        : toMessage(asOf(nowMs, stored, entry), stored.content, null);
    if (message instanceof UnreadableRecord) {
      context.log.error('Passed over an unreadable message', describeError(message));
    } else if (!state || message.state === state) {
      messages.push(message);
    }
  }
  const last = entries.length < found.length ? placeOf(entries.at(-1) as Entry) : stoppedAt;
  return { messages, cursor: last ? toCursor(last.phase, last.rank, last.id) : null };
}

/** The ranks of one phase that a listing covers. */
interface Range {
  phase: Phase;
  from: number;
  to: number;
}

/** A listing takes no lock or lease back, so it finds those that have ended where they still stand. */
function rangesOf(state: Message['state'] | undefined, nowMs: number): Range[] {
  const whole = (phase: Phase): Range => ({ phase, from: 0, to: Infinity });
  const ended = (phase: Phase): Range => ({ phase, from: 0, to: nowMs });
  const running = (phase: Phase): Range => ({ phase, from: nowMs + 1, to: FOREVER_MS });
  if (state === 'ready') return [whole('ready'), ended('leased'), ended('locked')];
  if (state === 'leased') return [running('leased')];
  // A lease that has ended may leave its message locked, by a reschedule.
  return state === 'locked'
    ? [ended('leased'), running('locked'), whole('dying')]
    : LISTED_PHASES.map(whole);
}

const placeOf = ({ phase, state, dueAtMs, id }: Entry): Place => ({
  phase,
  rank: phase === 'ready' ? state.score : dueAtMs,
  id,
});

/** Up to `count` entries that have not expired. `stoppedAt` is where it ran out of reads, if it did. */
async function walk(
  { cache, now }: Context,
  queue: string,
  ranges: Range[],
  start: Place,
  count: number,
): Promise<{ found: Entry[]; stoppedAt?: Place }> {
  const orderOf = (phase: Phase): number => (LISTED_PHASES as readonly Phase[]).indexOf(phase);
  const found: Entry[] = [];
  let reads = 0;
  for (const { phase, from, to } of ranges) {
    if (orderOf(phase) < orderOf(start.phase)) continue;
    let place = phase === start.phase && start.rank >= from ? start : { phase, rank: from, id: '' };
    for (let limit = count; found.length < count; limit = LIMITS.batchItems) {
      const { entries: page, isEnd } = await cache.listings.entriesAfter(queue, place, limit);
      const within = takeWhile(page, (entry) => placeOf(entry).rank <= to);
      found.push(...within.filter((entry) => !isExpired(entry, now())));
      if (isEnd || within.length < page.length) break;
      if (within.length === 0) return { found, stoppedAt: place };
      place = placeOf(within.at(-1) as Entry);
      if (++reads === MAX_READS) return { found, stoppedAt: place };
    }
  }
  return { found };
}
