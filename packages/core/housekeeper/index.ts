import { sumOf } from '../lists.ts';
import { resendAudit } from '../observing/audit.ts';
import { publishReadings } from '../observing/readings.ts';
import { UPKEEP_TASKS, type UpkeepTask } from '../ports/cache.ts';
import type { Context } from '../ports/context.ts';
import { patrol } from '../recovery/patrol.ts';
import { rebuild } from '../recovery/rebuild.ts';
import { tendLogs } from './logs.ts';
import { spreadAll } from './prefixes.ts';
import type { TaskReport } from './report.ts';
import { runUpkeep } from './upkeep.ts';

export const TASKS = [...UPKEEP_TASKS, 'recovery', 'metrics', 'audit'] as const;
export type Task = (typeof TASKS)[number];

type Part = (context: Context, hasTime: () => boolean) => Promise<TaskReport>;

const upkeep =
  (task: UpkeepTask): Part =>
  (context, hasTime) =>
    runUpkeep(context, task, hasTime);

/** What each task does, in order. */
const PARTS: Record<Task, Part[]> = {
  timeout: [upkeep('timeout')],
  unlock: [upkeep('unlock')],
  ttl: [upkeep('ttl')],
  'max-elements': [spreadAll, upkeep('max-elements')],
  // Room is made before the messages that wait for it are moved.
  'dead-letters': [tendLogs, upkeep('dead-letters')],
  metrics: [publishReadings],
  audit: [resendAudit],
  recovery: [
    async (context, hasTime) => (await rebuild(context, hasTime)) ?? patrol(context, hasTime),
  ],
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
  const report = {
    handled: sumOf(reports, ({ handled }) => handled),
    failed: sumOf(reports, ({ failed }) => failed),
    done: reports.every(({ done }) => done),
  };
  scoped.log.debug('Housekeeping ran', { ...report });
  return report;
}
