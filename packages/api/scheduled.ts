import { type Context, describeError, runTask, type Task, type TaskReport } from '#core';

/** The part of Lambda's context that is used. */
export interface Invocation {
  awsRequestId?: string;
  getRemainingTimeInMillis(): number;
}

export type TaskHandler = (event: unknown, invocation: Invocation) => Promise<TaskReport>;

/** Time for the step under way to end, or for its engine to time out. */
const MARGIN_MS = 10_000;

/** The handler throws if anything failed, so that Lambda counts an error for alarms to see. */
export function createTaskHandler(base: Context, task: Task): TaskHandler {
  return async (_, invocation) => {
    const log = base.log.with({ request_id: invocation.awsRequestId });
    // A function with a short timeout still gets half of it to work in.
    const marginMs = Math.min(MARGIN_MS, invocation.getRemainingTimeInMillis() / 2);
    const hasTime = (): boolean => invocation.getRemainingTimeInMillis() > marginMs;
    const report = await runTask({ ...base, log }, task, hasTime).catch((error: unknown) => {
      log.error('Housekeeping failed', { task, ...describeError(error) });
      throw new Error(`The ${task} task failed; the log has the details`);
    });
    if (report.failed > 0) {
      throw new Error(`The ${task} task passed over ${report.failed} failures; the log names them`);
    }
    return report;
  };
}
