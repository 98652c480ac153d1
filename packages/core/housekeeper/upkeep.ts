/** The four tasks that work queue by queue. No lock, lease or expiry waits for them. */
import { persist } from '../consistency/persist.ts';
import type { Entry } from '../model/message.ts';
import type { UpkeepTask } from '../ports/cache.ts';
import type { Context } from '../ports/context.ts';
import { describeError } from '../ports/errors.ts';
import type { TaskReport } from './report.ts';

const QUEUES_PER_ROUND = 100;

/** This many failures are an engine's fault, not a queue's. */
const MAX_FAILED_QUEUES = 1000;

/** One bounded step on one queue. Returns how many messages it handled. */
const STEPS: Record<UpkeepTask, (context: Context, queue: string) => Promise<number>> = {
  timeout: ({ cache }, queue) => cache.reclaim(queue, 'leased'),
  unlock: ({ cache }, queue) => cache.reclaim(queue, 'locked'),
  ttl: async (context, queue) => removeMarked(context, await context.cache.sweep(queue)),
  'max-elements': evict,
};

async function evict(context: Context, queue: string): Promise<number> {
  // After a failover the cache may hold a limit that has since been raised, and eviction is final.
  const settings = await context.storage.readSettings(queue);
  if (settings) await context.cache.configure([settings]);
  return removeMarked(context, await context.cache.evict(queue));
}

async function removeMarked(context: Context, entries: Entry[]): Promise<number> {
  const fates = await persist(context, entries);
  return [...fates.values()].filter((fate) => fate === 'removed').length;
}

/** Each round gives every due queue one step, so that none waits behind another's backlog. */
export async function runUpkeep(
  context: Context,
  task: UpkeepTask,
  hasTime: () => boolean,
): Promise<TaskReport> {
  const failed = new Set<string>();
  let handled = 0;
  while (hasTime() && failed.size < MAX_FAILED_QUEUES) {
    const due = await context.cache.dueQueues(task, QUEUES_PER_ROUND + failed.size);
    const queues = due.filter((queue) => !failed.has(queue));
    if (queues.length === 0) return { handled, failed: failed.size, done: true };
    for (const queue of queues) {
      if (!hasTime()) break;
      try {
        handled += await STEPS[task](context, queue);
      } catch (error) {
        failed.add(queue);
        context.log.error('Housekeeping failed for a queue', { queue, ...describeError(error) });
      }
    }
  }
  return { handled, failed: failed.size, done: false };
}
