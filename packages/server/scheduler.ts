/** Plays EventBridge: runs each housekeeper handler again and again, with a pause in between. */
import { createTaskHandler, type Service } from '#api';
import { sleep, TASKS, type Task } from '#core';

const RUN_MS = 60_000;

/** A task that keeps failing is tried less often, so that an outage does not flood the log. */
const MAX_FAILURE_PAUSE_MS = 10_000;

/** Resolves once `signal` has aborted and the runs under way have ended. */
export async function scheduleTasks(
  context: Service,
  delaysMs: Partial<Record<Task, number>>,
  signal: AbortSignal,
): Promise<void> {
  await Promise.all(
    TASKS.map((task) => {
      const delayMs = delaysMs[task];
      return delayMs === undefined ? undefined : repeat(context, task, delayMs, signal);
    }),
  );
}

async function repeat(
  context: Service,
  task: Task,
  delayMs: number,
  signal: AbortSignal,
): Promise<void> {
  const handler = createTaskHandler(context, task);
  let pauseMs = delayMs;
  while (!signal.aborted) {
    const endMs = context.now() + RUN_MS;
    const getRemainingTimeInMillis = (): number => (signal.aborted ? 0 : endMs - context.now());
    // The handler has logged the failure.
    pauseMs = await handler({}, { getRemainingTimeInMillis }).then(
      ({ done }) => (done ? delayMs : 0),
      () => Math.max(delayMs, Math.min(pauseMs * 2, MAX_FAILURE_PAUSE_MS)),
    );
    await sleep(pauseMs, signal);
  }
}
