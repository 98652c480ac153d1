import type { TaskReport } from '../model/task-report.ts';
import type { Context } from '../ports/context.ts';
import { retireOldKeys } from './old-keys.ts';
import { patrol } from './patrol.ts';
import { rebuild } from './rebuild.ts';

/** The scheduled task: a rebuild if one is owed, and otherwise a stretch of the patrol. */
export async function recover(context: Context, hasTime: () => boolean): Promise<TaskReport> {
  const rebuilt = await rebuild(context, hasTime);
  if (rebuilt) return rebuilt;
  const checked = (await retireOldKeys(context, hasTime)) && (await rebuild(context, hasTime));
  return checked || patrol(context, hasTime);
}
