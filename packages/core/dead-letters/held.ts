/** The messages that have died, and wait in their queues for the log to take them. */
import { prefixOf } from '#contract';
import { groupBy, sumOf, zip } from '../lists.ts';
import { QUEUE_LIMIT } from '../model/bounds.ts';
import { FOREVER_MS } from '../model/values.ts';
import type { Context } from '../ports/context.ts';
import { sizeOf } from './append.ts';

/** From each shard. */
const MAX_QUEUES = 10_000;
const SAMPLED_ENTRIES = 100;

interface Held {
  count: number;
  queues: string[];
}

/** By prefix: of all, or of one. */
export async function findHeld({ cache }: Context, prefix?: string): Promise<Map<string, Held>> {
  const queues = await cache.logs.dyingQueues(MAX_QUEUES, prefix);
  const counted = zip(queues, await cache.listings.depths(queues)).filter(
    ([, { dying }]) => dying > 0,
  );
  return new Map(
    [...groupBy(counted, ([queue]) => prefixOf(queue))].map(([name, own]) => [
      name,
      { count: sumOf(own, ([, { dying }]) => dying), queues: own.map(([queue]) => queue) },
    ]),
  );
}

/** The size of the largest of the first few. */
export async function roomNeededFor({ cache }: Context, { queues }: Held): Promise<number> {
  const stretches = queues
    .slice(0, QUEUE_LIMIT)
    .map((queue) => ({ queue, order: 'dying', rank: 0, id: '', lastRank: FOREVER_MS }) as const);
  const { listed } = await cache.listings.entriesIn(stretches, SAMPLED_ENTRIES);
  return Math.max(0, ...listed.map(({ entry }) => sizeOf(entry)));
}
