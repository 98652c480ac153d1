/** Refills a cache that has lost its data, or is in doubt, at full speed. */

import { STEP_LIMIT } from '../model/bounds.ts';
import { describeError } from '../model/errors.ts';
import { TOKEN_LENGTH } from '../model/message.ts';
import type { TaskReport } from '../model/task-report.ts';
import type { Listings } from '../ports/cache/listings.ts';
import type { Context } from '../ports/context.ts';
import type { PageReport } from './page.ts';
import { type Side, WALKS } from './walks.ts';
import { cacheWarnings } from './warnings.ts';

/** Keeps a crowd of requests from all reading the same page. */
const CLAIM_MS = 5000;

const PACE = { pageSize: STEP_LIMIT, isRebuilding: true };

/** The walks that are left, and the cursor in the first. */
type Position = [walks: Side[], cursor: string | null];

const AFTER_LOSS: Position = [['storage'], null];
const RECHECK: Position = [['storage', 'cache'], null];

async function pageAt(context: Context, position: string | null): Promise<PageReport> {
  const start = position === null ? AFTER_LOSS : RECHECK;
  const [walks, cursor]: Position = position ? JSON.parse(position) : start;
  const page = await WALKS[walks[0] as Side](context, cursor, PACE);
  const left = page.cursor === null ? walks.slice(1) : walks;
  return { ...page, cursor: left.length > 0 ? JSON.stringify([left, page.cursor]) : null };
}

/** Undefined if there was nothing to do. */
async function step(context: Context, claimMs: number): Promise<PageReport | undefined> {
  const { cache, log } = context;
  const next = await cache.recovery.nextRebuildStep({
    freshEpoch: context.token(TOKEN_LENGTH),
    claimMs,
  });
  // Whoever has the step may have failed, and then an empty answer would hide an outage.
  if (next === 'busy') await context.storage.ping();
  if (next === 'done' || next === 'busy') return undefined;
  const page = await pageAt(context, next.cursor);
  await cache.recovery.finishRebuildStep(next, page.cursor);
  if (page.repaired > 0 && next.cursor === null) log.warn('Rebuilding the cache from storage');
  if (next.cursor === '')
    log.warn('Checking the cache against storage', { warnings: await cacheWarnings(context) });
  if (page.cursor === null && next.cursor !== null) log.info('Rebuilt the cache');
  return page;
}

export async function rebuild(context: Context, hasTime: () => boolean): Promise<TaskReport> {
  const report = { handled: 0, failed: 0, done: false };
  while (hasTime()) {
    const page = await step(context, 0);
    if (!page) return { ...report, done: true };
    report.handled += page.repaired;
    report.failed += page.unreadable;
  }
  return report;
}

/** One page, from a request that found the cache incomplete: recovery waits for no schedule. */
export async function helpRebuild(context: Context): Promise<void> {
  await step(context, CLAIM_MS);
}

export async function countAfterHelping(
  context: Context,
  ...scope: Parameters<Listings['count']>
): ReturnType<Listings['count']> {
  const counted = await context.cache.listings.count(...scope);
  if (counted.recovered) return counted;
  await helpRebuild(context);
  return context.cache.listings.count(...scope);
}

/** For a request whose own work is done, and must be reported whatever happens here. */
export async function helpRebuildIfPossible(context: Context): Promise<void> {
  await helpRebuild(context).catch((error: unknown) => {
    context.log.warn('Could not advance the rebuild of the cache', describeError(error));
  });
}
