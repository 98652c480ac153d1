import { takeRecheckRequest } from '../consistency/recheck-request.ts';
import { sumOfReports, type TaskReport } from '../model/task-report.ts';
import type { Context } from '../ports/context.ts';
import { renewCheckpoint } from './checkpoint.ts';
import { scanForDamage } from './consistency-scan.ts';
import { rebuild } from './rebuild.ts';

/** The scheduled task: a rebuild if one is owed, and otherwise a stretch of the consistency scan. */
export async function recover(context: Context, hasTime: () => boolean): Promise<TaskReport> {
  await takeRecheckRequest(context);
  const status = await renewCheckpoint(context);
  if (!status.recovered) return rebuild(context, hasTime);
  const { hasFoundDamage, ...report } = await scanForDamage(context, status, hasTime);
  return hasFoundDamage ? sumOfReports([report, await rebuild(context, hasTime)]) : report;
}
