/** Finds what is indexed but not stored, and the keys that Redis has lost. */

import { repairSuspects } from '../consistency/damage.ts';
import { chunksBySize, zip } from '../lists.ts';
import type { MessageKey } from '../model/message.ts';
import { countEach } from '../notes.ts';
import type { Context } from '../ports/context.ts';
import type { PageReport, Walk } from './page.ts';
import { NO_PAGE } from './page.ts';

/** What `checkKeys` takes for each queue. */
const COMMANDS_PER_KEY_CHECK = 6;

/** The last queue that has been begun, and the cursor in it if it is not done. */
type Position = [queue: string, cursor: string | null];

/** A recheck's first walk: it empties the queues whose keys disagree, for the walk of storage to refill. */
export const checkKeysPage: Walk = async ({ cache }, cursor, limit) => {
  const queues = await cache.listings.queueNames({ after: cursor ?? '', limit });
  await cache.recovery.checkKeys(queues);
  return { ...NO_PAGE, cursor: queues[limit - 1] ?? null };
};

/** A recheck's last walk. */
export const dropStrayPage: Walk = async (context, cursor, limit) =>
  (await checkPage(context, cursor, limit)).report;

/** The patrol's page. */
export const checkCachePage: Walk = async (context, cursor, limit) => {
  const { report, begun } = await checkPage(context, cursor, limit);
  const hasLostKeys = !(await context.cache.recovery.checkKeys(begun));
  return {
    ...report,
    hasLostKeys,
    commands: report.commands + begun.length * COMMANDS_PER_KEY_CHECK,
  };
};

/** Drops the entries of the messages that storage lacks. Counts those, and the ones that no request explains. */
export async function dropStrays(
  context: Context,
  keys: MessageKey[],
): Promise<{ missing: number; damaged: number }> {
  const records = await context.storage.readRecords(keys);
  const missing = keys.filter((_, index) => records[index] === undefined);
  const damaged = (await repairSuspects(context, missing)).map(({ key }) => key);
  await countEach(context, ['repaired'], damaged);
  return { missing: missing.length, damaged: damaged.length };
}

/** One page of a large queue, or as many whole queues as fit in one. */
async function checkPage(
  context: Context,
  position: string | null,
  limit: number,
): Promise<{ report: PageReport; begun: string[] }> {
  const [last, cursor]: Position = position ? JSON.parse(position) : ['', null];
  const { begun, isLast } =
    cursor === null ? await nextQueues(context, last, limit) : { begun: [], isLast: false };
  const queues = cursor === null ? begun : [last];
  const pages = await context.cache.listings.idsAfter(queues, cursor ?? '', limit);
  const keys = zip(queues, pages).flatMap(([queue, { ids }]) => ids.map((id) => ({ queue, id })));
  const { damaged } = await dropStrays(context, keys);
  const rest = pages.at(-1)?.cursor ?? null;
  const report = {
    ...NO_PAGE,
    cursor: isLast && rest === null ? null : JSON.stringify([queues.at(-1), rest]),
    messages: keys.length,
    repaired: damaged,
    readUnits: keys.length,
    commands: queues.length,
  };
  return { report, begun };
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
