/** The tasks that work queue by queue. No lock, lease or expiry waits for them. */
import { prefixOf } from '#contract';
import { loadSettings } from '../consistency/settings.ts';
import { persist } from '../delivery/persist.ts';
import { describeError } from '../model/errors.ts';
import { type Entry, isExpired, keyText } from '../model/message.ts';
import type { TaskReport } from '../model/task-report.ts';
import { STAMP_LENGTH } from '../model/trail.ts';
import { count, note, noteTakenBack } from '../notes.ts';
import { REMOVAL_GRACE_MS } from '../ports/cache/entries.ts';
import type { UpkeepTask } from '../ports/cache/upkeep.ts';
import type { Context } from '../ports/context.ts';

const QUEUES_PER_ROUND = 100;

const MOVES_PER_STEP = 100;

/** This many failures are an engine's fault, not a queue's. */
const MAX_FAILED_QUEUES = 1000;

/** One bounded step on one queue. Returns how many messages it handled, or that it left them. */
type Step = (queue: string) => Promise<number | 'skipped'>;

/** Each makes the step for one run. */
const STEPS: Record<UpkeepTask, (context: Context) => Step> = {
  timeout: (context) => (queue) => reclaim(context, queue, 'leased'),
  unlock: (context) => (queue) => reclaim(context, queue, 'locked'),
  ttl: (context) => (queue) => sweep(context, queue),
  'max-elements': (context) => (queue) => evict(context, queue),
  'dead-letters': mover,
};

async function reclaim(
  context: Context,
  queue: string,
  phase: 'leased' | 'locked',
): Promise<number> {
  const { takenBack, outOfAttempts } = await context.cache.upkeep.takeBack(
    queue,
    phase,
    context.token(STAMP_LENGTH),
  );
  noteTakenBack(context, takenBack);
  await persist(context, outOfAttempts);
  return takenBack.length;
}

async function evict(context: Context, queue: string): Promise<number> {
  // After a failover the cache may hold a limit that has since been raised, and eviction is final.
  await loadSettings(context, [queue]);
  const removed = await deleteMarked(context, await context.cache.upkeep.markExcess(queue));
  note(context, 'REMOVE', removed, () => ({ reason: 'MAX_ELEMENTS' }));
  await count(context, [
    [queue, { evicted_from_storage: removed.length, evicted_from_cache: removed.length }],
  ]);
  return removed.length;
}

async function sweep(context: Context, queue: string): Promise<number> {
  const removed = await deleteMarked(context, await context.cache.upkeep.markExpired(queue));
  // By the cache's clock, when it marked the entry.
  const hasExpired = (entry: Entry): boolean => isExpired(entry, entry.dueAtMs - REMOVAL_GRACE_MS);
  note(context, 'REMOVE', removed, (entry) => ({
    reason: hasExpired(entry) ? 'TTL' : 'INTERRUPTED',
  }));
  const expired = removed.filter(hasExpired).length;
  await count(context, [[queue, { expired_in_storage: expired, expired_in_cache: expired }]]);
  return removed.length;
}

/** Moves what a full log held back, or a crash left behind. */
function mover(context: Context): Step {
  const hasRoom = new Map<string, boolean>();
  return async (queue) => {
    const prefix = prefixOf(queue);
    if (hasRoom.get(prefix) === false) return 'skipped';
    // One first, so that a log that stays full costs each run next to nothing.
    const limit = hasRoom.has(prefix) ? MOVES_PER_STEP : 1;
    const results = await persist(context, await context.cache.upkeep.claimDying(queue, limit));
    hasRoom.set(prefix, ![...results.values()].includes('saved'));
    return [...results.values()].filter((result) => result === 'removed').length;
  };
}

async function deleteMarked(context: Context, entries: Entry[]): Promise<Entry[]> {
  const results = await persist(context, entries);
  return entries.filter((entry) => results.get(keyText(entry)) === 'removed');
}

/** Each round gives every due queue one step, so that none waits behind another's backlog. */
export async function runUpkeep(
  context: Context,
  task: UpkeepTask,
  hasTime: () => boolean,
): Promise<TaskReport> {
  const step = STEPS[task](context);
  const failed = new Set<string>();
  // These stay at the head of the agenda for the rest of the run.
  const skipped: string[] = [];
  let handled = 0;
  while (hasTime() && failed.size < MAX_FAILED_QUEUES) {
    const due = await context.cache.upkeep.dueQueues({ task, limit: QUEUES_PER_ROUND, skipped });
    if (due.length === 0) return { handled, failed: failed.size, done: true };
    for (const queue of due) {
      if (!hasTime()) break;
      try {
        const result = failed.has(queue) ? 'skipped' : await step(queue);
        if (result === 'skipped') skipped.push(queue);
        else handled += result;
      } catch (error) {
        failed.add(queue);
        context.log.error('Housekeeping failed for a queue', { queue, ...describeError(error) });
      }
    }
  }
  return { handled, failed: failed.size, done: false };
}
