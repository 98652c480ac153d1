/** Goes through the entries of a queue, or of a prefix's queues by name, a bounded read at a time. */
import { LIMITS } from '#contract';
import { QUEUE_LIMIT } from '../model/bounds.ts';
import type { Scope } from '../model/settings.ts';
import type { ListedEntry, Order, Position, Stretch } from '../ports/cache/listings.ts';
import type { Context } from '../ports/context.ts';

/** The ranks of one order that a walk covers in each queue. */
export interface Range {
  order: Order;
  from: number;
  to: number;
}

/** As a walk takes them. */
export const ORDERS = ['ready', 'retrying', 'leased', 'locked', 'dying', 'retention'] as const;

export const whole = (order: Order): Range => ({ order, from: 0, to: LIMITS.maxScore });

export interface Read {
  listed: ListedEntry[];
  /** Where the next read starts. Undefined after the last. */
  next: Position | undefined;
}

/** The first read is of up to `limit` entries. Any other is as long as it may be. */
export async function* walk(
  { cache: { listings } }: Context,
  { level, name }: Scope,
  ranges: Range[],
  { start, limit = LIMITS.batchItems }: { start?: Position; limit?: number } = {},
): AsyncGenerator<Read> {
  for (let position = start; ; limit = LIMITS.batchItems) {
    const begun = level === 'queue' ? [name] : position ? [position.queue] : [];
    const room = QUEUE_LIMIT - begun.length;
    const others =
      level === 'prefix'
        ? await listings.queueNames({ after: position?.queue ?? '', limit: room, prefix: name })
        : [];
    const queues = [...begun, ...others];
    const stretches = queues.flatMap((queue) => stretchesOf(queue, ranges, position));
    const { listed, isEnd } = await listings.entriesIn(stretches, limit);
    if (isEnd && others.length < room) return yield { listed, next: undefined };
    position = isEnd ? endOf(queues.at(-1) as string) : (listed.at(-1)?.position ?? stretches[0]);
    yield { listed, next: position };
  }
}

const endOf = (queue: string): Position => ({
  queue,
  order: 'retention',
  rank: LIMITS.maxScore,
  id: '',
});

function stretchesOf(queue: string, ranges: Range[], position?: Position): Stretch[] {
  const begun = position?.queue === queue ? position : undefined;
  const turnOf = (order: Order): number => (ORDERS as readonly Order[]).indexOf(order);
  return ranges
    .filter(({ order }) => !begun || turnOf(order) >= turnOf(begun.order))
    .map(({ order, from, to }) =>
      begun?.order === order && begun.rank >= from
        ? { ...begun, lastRank: to }
        : { queue, order, rank: from, id: '', lastRank: to },
    );
}
