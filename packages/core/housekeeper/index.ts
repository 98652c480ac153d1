import { UPKEEP_TASKS } from '../ports/cache.ts';
import type { Context } from '../ports/context.ts';
import { patrol } from '../recovery/patrol.ts';
import { rebuild } from '../recovery/rebuild.ts';
import type { TaskReport } from './report.ts';
import { runUpkeep } from './upkeep.ts';

export const TASKS = [...UPKEEP_TASKS, 'recovery'] as const;
export type Task = (typeof TASKS)[number];

/** Works until done, or until `hasTime` says no. Safe to run twice at once. */
export async function runTask(
  context: Context,
  task: Task,
  hasTime: () => boolean,
): Promise<TaskReport> {
  const scoped = { ...context, log: context.log.with({ task }) };
  const report =
    task === 'recovery'
      ? ((await rebuild(scoped, hasTime)) ?? (await patrol(scoped, hasTime)))
      : await runUpkeep(scoped, task, hasTime);
  scoped.log.debug('Housekeeping ran', { ...report });
  return report;
}
