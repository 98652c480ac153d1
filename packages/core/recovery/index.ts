import type { TaskReport } from '../model/task-report.ts';
import { sumOfReports } from '../model/task-report.ts';
import type { CacheStatus } from '../ports/cache/recovery.ts';
import type { Context } from '../ports/context.ts';
import { retireOldKeys } from './old-keys.ts';
import { patrol } from './patrol.ts';
import { rebuild } from './rebuild.ts';

/** No request can name this bookmark, since it holds a control character. */
const MARK = { bookmark: '\tcache mark' };

/** The scheduled task: a rebuild if one is owed, and otherwise a stretch of the patrol. */
export async function recover(context: Context, hasTime: () => boolean): Promise<TaskReport> {
  const status = await renewMark(context);
  if (!status.recovered || (await retireOldKeys(context, hasTime)))
    return rebuild(context, hasTime);
  const { hasFoundDamage, ...report } = await patrol(context, status, hasTime);
  return hasFoundDamage ? sumOfReports([report, await rebuild(context, hasTime)]) : report;
}

/**
 * A process notices the loss of its own writes, but it may be gone by then. The mark in storage stands
 * for every write before the last run, whoever made it.
 */
async function renewMark({ cache, storage }: Context): Promise<CacheStatus> {
  const mark = (await storage.readBookmark(MARK)) ?? '';
  const status = await cache.recovery.status({ mark });
  if (status.mark !== mark) await storage.saveBookmark({ ...MARK, place: status.mark });
  return status;
}
