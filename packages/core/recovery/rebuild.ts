/** Refills a cache that has lost its data, at full speed. */
import type { TaskReport } from '../housekeeper/report.ts';
import { TOKEN_LENGTH } from '../model/message.ts';
import type { Cache } from '../ports/cache.ts';
import type { Context } from '../ports/context.ts';
import { describeError } from '../ports/errors.ts';
import { type PageReport, restorePage } from './page.ts';

const PAGE_SIZE = 1000;

/** Keeps a crowd of requests from all reading the same page. */
const CLAIM_MS = 5000;

/** Undefined if there was nothing to do. */
async function step(context: Context, claimMs: number): Promise<PageReport | undefined> {
  const { cache, log } = context;
  const next = await cache.nextRebuildStep(context.token(TOKEN_LENGTH), claimMs);
  // Whoever has the step may have failed, and then an empty answer would hide an outage.
  if (next === 'busy') await context.storage.ping();
  if (next === 'done' || next === 'busy') return undefined;
  const page = await restorePage(context, next.cursor, PAGE_SIZE);
  await cache.finishRebuildStep(next, page.cursor);
  if (page.repaired > 0 && next.cursor === null) log.warn('Rebuilding the cache from storage');
  if (page.cursor === null && next.cursor !== null) log.info('Rebuilt the cache');
  return page;
}

/** The scheduled task. Undefined if the cache was whole. */
export async function rebuild(
  context: Context,
  hasTime: () => boolean,
): Promise<TaskReport | undefined> {
  const report = { handled: 0, failed: 0, done: false };
  for (let pages = 0; hasTime(); pages++) {
    const page = await step(context, 0);
    if (!page) return pages === 0 ? undefined : { ...report, done: true };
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
  queue: string | null,
): ReturnType<Cache['count']> {
  const counted = await context.cache.count(queue);
  if (counted.recovered) return counted;
  await helpRebuild(context);
  return context.cache.count(queue);
}

/** For a request whose own work is done, and must be reported whatever happens here. */
export async function helpRebuildIfPossible(context: Context): Promise<void> {
  await helpRebuild(context).catch((error: unknown) => {
    context.log.warn('Could not advance the rebuild of the cache', describeError(error));
  });
}
