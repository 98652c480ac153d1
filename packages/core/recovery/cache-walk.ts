/** Finds what is indexed but not stored, and the keys that Redis has lost. */

import { repairDifferences } from '../consistency/damage.ts';
import { chunksBySize, zip } from '../lists.ts';
import type { MessageKey } from '../model/message.ts';
import { countEach } from '../notes.ts';
import type { Context } from '../ports/context.ts';
import type { Walk } from './page.ts';

/** What `checkKeys` takes for each queue. */
const COMMANDS_PER_KEY_CHECK = 6;

/** The last queue that has been begun, and the cursor in it if it is not done. */
type Position = [queue: string, cursor: string | null];

/** Takes one page of a large queue, or as many whole queues as fit in one. */
export const walkCache: Walk = async (context, position, { pageSize }) => {
  const [last, cursor]: Position = position ? JSON.parse(position) : ['', null];
  const { begun, isLast } =
    cursor === null ? await nextQueues(context, last, pageSize) : { begun: [], isLast: false };
  const hasLostKeys = !(await context.cache.recovery.checkKeys(begun));
  const queues = cursor === null ? begun : [last];
  const pages = await context.cache.listings.idsAfter(queues, cursor ?? '', pageSize);
  const keys = zip(queues, pages).flatMap(([queue, { ids }]) => ids.map((id) => ({ queue, id })));
  const { damaged } = await dropStrays(context, keys);
  const rest = pages.at(-1)?.cursor ?? null;
  return {
    cursor: isLast && rest === null ? null : JSON.stringify([queues.at(-1), rest]),
    messages: keys.length,
    repaired: damaged,
    unreadable: 0,
    readUnits: keys.length,
    commands: queues.length + begun.length * COMMANDS_PER_KEY_CHECK,
    hasLostKeys,
  };
};

/** Drops the entries of the messages that storage lacks. Counts those, and the ones that no request explains. */
export async function dropStrays(
  context: Context,
  keys: MessageKey[],
): Promise<{ missing: number; damaged: number }> {
  const records = await context.storage.readRecords(keys);
  const missing = keys.filter((_, index) => records[index] === undefined);
  const damaged = (await repairDifferences(context, missing)).map(({ key }) => key);
  await countEach(context, ['repaired'], damaged);
  return { missing: missing.length, damaged: damaged.length };
}

async function nextQueues(
  { cache }: Context,
  after: string,
  limit: number,
): Promise<{ begun: string[]; isLast: boolean }> {
  const names = await cache.listings.queueNames({ after, limit });
  const [first = []] = chunksBySize(
    zip(names, await cache.listings.sizes(names)),
    limit,
    ([, size]) => size,
  );
  return {
    begun: first.map(([name]) => name),
    isLast: first.length === names.length && names.length < limit,
  };
}
