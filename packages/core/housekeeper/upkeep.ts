/** Runs a task over the queues that are due for it. */

import pMap from 'p-map';
import { groupBy } from '../lists.ts';
import { QUEUE_LIMIT } from '../model/bounds.ts';
import { describeError } from '../model/errors.ts';
import type { TaskReport } from '../model/task-report.ts';
import type { UpkeepTask } from '../ports/cache/upkeep.ts';
import type { Context } from '../ports/context.ts';
import { QUEUE_WORK } from './queue-steps.ts';

/** Few enough for their entries and messages to fit in memory together. */
const CONCURRENT_STEPS = 8;

/** This many failures are an engine's fault, not a queue's. */
const MAX_FAILURES = 1000;

/** Each round gives every due queue one step, so that none waits behind another's backlog. */
export async function runUpkeep(
  context: Context,
  task: UpkeepTask,
  hasTime: () => boolean,
): Promise<TaskReport> {
  const work = QUEUE_WORK[task](context);
  let handled = 0;
  // These stay at the head of the agenda for the rest of the run.
  const skipped: string[] = [];
  // A queue goes alone once its group has failed, which singles out the one at fault.
  const inFailedGroup = new Set<string>();
  const failed = new Set<string>();

  async function attempt(queues: string[]): Promise<void> {
    if (!hasTime()) return;
    try {
      const result = failed.has(queues[0] as string) ? 'skipped' : await work.step(queues);
      if (result === 'skipped') skipped.push(...queues);
      else handled += result;
    } catch (error) {
      const [queue] = queues as [string];
      if (queues.length === 1) failed.add(queue);
      else for (const each of queues) inFailedGroup.add(each);
      context.log.error('Housekeeping failed for a queue', {
        queue,
        queues: queues.length,
        ...describeError(error),
      });
    }
  }

  const apart = (queues: string[]): string[][] => [
    ...groupBy(queues, (queue) =>
      inFailedGroup.has(queue) || failed.has(queue) ? queue : null,
    ).values(),
  ];
  while (hasTime() && failed.size < MAX_FAILURES) {
    const due = await context.cache.upkeep.dueQueues({
      task,
      limit: CONCURRENT_STEPS * QUEUE_LIMIT,
      skipped,
    });
    if (due.length === 0) return { handled, failed: failed.size, done: true };
    await pMap(due.flatMap(work.split).flatMap(apart), attempt, { concurrency: CONCURRENT_STEPS });
  }
  return { handled, failed: failed.size, done: false };
}
