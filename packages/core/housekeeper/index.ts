import { maintainLogs } from '../dead-letters/upkeep.ts';
import { sumOfReports, type TaskReport } from '../model/task-report.ts';
import { UPKEEP_TASKS, type UpkeepTask } from '../ports/cache/upkeep.ts';
import type { Context } from '../ports/context.ts';
import { recover } from '../recovery/index.ts';
import { resendAudit } from './audit.ts';
import { replanAll } from './prefixes.ts';
import { publishReadings } from './readings.ts';
import { runUpkeep } from './upkeep.ts';

export const TASKS = [...UPKEEP_TASKS, 'recovery', 'metrics', 'audit'] as const;
export type Task = (typeof TASKS)[number];

type Part = (context: Context, hasTime: () => boolean) => Promise<TaskReport>;

const upkeep =
  (task: UpkeepTask): Part =>
  (context, hasTime) =>
    runUpkeep(context, task, hasTime);

const wakeForOverdue: Part = async ({ cache }) => {
  await cache.wakes.wakeForOverdue();
  return { handled: 0, failed: 0, done: true };
};

/** What each task does, in order. */
const PARTS: Record<Task, Part[]> = {
  timeout: [upkeep('timeout')],
  unlock: [upkeep('unlock')],
  ttl: [upkeep('ttl')],
  'max-elements': [replanAll, upkeep('max-elements')],
  // Room is made before the messages that wait for it are moved.
  'dead-letters': [maintainLogs, upkeep('dead-letters')],
  metrics: [publishReadings],
  audit: [resendAudit],
  // It runs every minute, so it also makes up for lost wake-ups.
  recovery: [wakeForOverdue, recover],
};

/** Works until done, or until `hasTime` says no. Safe to run twice at once. */
export async function runTask(
  context: Context,
  task: Task,
  hasTime: () => boolean,
): Promise<TaskReport> {
  const scoped = { ...context, log: context.log.with({ task }) };
  const reports: TaskReport[] = [];
  for (const part of PARTS[task]) reports.push(await part(scoped, hasTime));
  const report = sumOfReports(reports);
  scoped.log.debug('Housekeeping ran', { ...report });
  return report;
}
