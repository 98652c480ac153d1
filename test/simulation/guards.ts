/** Guards in the source, how to cut each out, and what the checkers must then say. */
import type { Edit } from '../support/variant.ts';
import type { Conditions } from './conditions.ts';
import { wakesWorkers } from './waking.ts';

export interface Guard extends Edit {
  name: string;
  verdict: RegExp;
  /** Seeds with other conditions seldom need the guard, and are passed over. */
  needs?(conditions: Conditions, seed: number): boolean;
  /** Where the search starts: a seed that once caught the cut. Any change to the source may move it. */
  seed: number;
}

const lua = (name: string) => `packages/cache/redis/lua/${name}.lua`;

const hasFlowControl = (conditions: Conditions) => conditions.hasFlowControl;
/** Many leases are granted, and adds meet them. */
const reschedules = ({ rescheduleRate, prefixes, hasFlowControl, pauseRate }: Conditions) =>
  rescheduleRate > 0 && prefixes.length === 1 && !hasFlowControl && pauseRate < 0.15;
/** Few messages and slow calls make for races on one message. */
const hasRaces = ({ prefixes, pauseRate }: Conditions) =>
  prefixes.length === 1 && pauseRate >= 0.05;
const often = (outage: string, { outages, msBetweenOutages }: Conditions) =>
  outages.includes(outage) && msBetweenOutages <= 3000;

const DELETED = /An accepted message was deleted/;

export const GUARDS: Guard[] = [
  {
    name: 'the receipt check of a settle',
    file: lua('lib/verdict'),
    code: "if receipt ~= '' and not Entry.has_receipt(entry, receipt) then return false end",
    instead: '',
    verdict: /A stale receipt was accepted/,
    seed: 17,
  },
  {
    name: 'the generation check of a drop',
    file: lua('lib/queue'),
    code: ' or entry.generation ~= generation',
    instead: '',
    verdict: /A stored message lost its entry/,
    needs: hasRaces,
    seed: 38,
  },
  {
    name: 'the revision check of an index',
    file: lua('index'),
    code: 'entry.revision < stored.revision',
    instead: 'entry.revision ~= stored.revision',
    verdict: /An entry went back to an earlier add/,
    needs: hasRaces,
    seed: 38,
  },
  {
    name: 'the lease check of a replace',
    file: lua('replace'),
    code: 'held_until > now()',
    instead: 'false',
    verdict: /A repair ended a worker's lease/,
    needs: (c) => often('rollback', c) && c.housekeepers > 1,
    seed: 23,
  },
  {
    name: "an add's cancelling of a removal",
    file: lua('index'),
    code: 'Entry.cancel_removal(entry)',
    instead: '',
    verdict: DELETED,
    needs: hasRaces,
    seed: 107,
  },
  {
    name: "a settle's look for a reschedule",
    file: lua('lib/verdict'),
    code: 'if not is_rescheduled then',
    instead: 'if true then',
    verdict: /An accepted message was deleted|A move deleted/,
    needs: reschedules,
    seed: 281,
  },
  {
    name: "a removal's look for a reschedule",
    file: lua('mark-for-removal'),
    code: 'Entry.awaits_reschedule(entry)',
    instead: 'false',
    verdict: /A rescheduled message was removed by a settle/,
    needs: reschedules,
    seed: 126,
  },
  {
    name: 'max_in_flight',
    file: lua('lib/holds'),
    code: '(queue.settings.max_in_flight or math.huge) - queue.leased',
    instead: 'math.huge',
    verdict: /max_in_flight was exceeded/,
    needs: hasFlowControl,
    seed: 5,
  },
  {
    name: 'the lock of a queue',
    file: lua('lib/holds'),
    code: "'queue_lock', allows = unless_locked",
    instead: "'queue_lock', allows = function() return math.huge end",
    verdict: /A locked queue delivered/,
    needs: hasFlowControl,
    seed: 23,
  },
  {
    name: 'the refill of a rate limit',
    file: lua('lib/bucket'),
    code: 'now() - holder.debt_at) * holder.rate.limit',
    instead: 'now() - holder.debt_at) * holder.rate.limit / 2',
    verdict: /A pull passed over a ready message/,
    needs: hasFlowControl,
    seed: 23,
  },
  {
    name: 'the replan after an edit',
    file: lua('replan'),
    code: 'Shard.commit()',
    instead: '',
    verdict: /A queue that could deliver got no turn/,
    needs: hasFlowControl,
    seed: 59,
  },
  {
    name: 'keeping the latest settings',
    file: lua('configure'),
    code: 'Settings.version_of(line) > Settings.version_of(queue.lines[level])',
    instead: 'true',
    verdict: /A paused queue delivered|was exceeded|passed over a ready|got no turn/,
    needs: (c) => hasFlowControl(c) && hasRaces(c),
    seed: 53,
  },
  {
    name: 'loading settings during a rebuild',
    file: lua('lease'),
    code: 'epoch ~= loaded_in',
    instead: 'false',
    verdict: /A paused queue delivered|was exceeded/,
    needs: (c) => hasFlowControl(c) && often('wipe', c),
    seed: 54,
  },
  {
    name: 'remembering the limits of an empty queue',
    file: lua('lib/summary'),
    code: ' and queue.forget_at == 0',
    instead: '',
    verdict: /rate_limit was exceeded|A locked queue delivered/,
    needs: (c) => hasFlowControl(c) && c.deadLetterRate > 0.5 && c.pauseRate < 0.05,
    seed: 23,
  },
  {
    name: "storage's generation condition",
    file: 'packages/storage/embedded/messages.ts',
    code: ' && row.generation === record.generation',
    instead: '',
    verdict: /another message with the same id|An accepted message was deleted/,
    needs: hasRaces,
    seed: 53,
  },
  {
    name: "storage's revision condition",
    file: 'packages/storage/embedded/storage.ts',
    code: '?.revision === record.revision',
    instead: ' !== undefined',
    verdict: DELETED,
    needs: hasRaces,
    seed: 37,
  },
  {
    name: "recovery's second look at what it inserted",
    file: 'packages/core/recovery/storage-walk.ts',
    code: 'applied || repairFor',
    instead: 'repairFor',
    verdict: /Recovery brought back a removed message/,
    needs: (c) => often('wipe', c) && c.pauseRate > 0,
    seed: 27,
  },
  {
    name: 'comparing states by their steps, not their versions',
    file: 'packages/core/model/trail.ts',
    code: 'stampsOf(later).includes(stampOf(earlier))',
    instead: 'later.version > earlier.version || later.trail === earlier.trail',
    verdict: /successful settle|A refused settle changed its message/,
    needs: (c) => often('rollback', c) && hasRaces(c),
    seed: 1762,
  },
  {
    name: "the writer's second look at the floor",
    file: 'packages/core/dead-letters/append.ts',
    code: ' && position > doubtfulThrough',
    instead: '',
    verdict: /A move deleted what was not in the log/,
    needs: (c) => c.deadLetterRate > 0.5 && c.slowWriterRate > 0.1 && c.pauseRate < 0.05,
    seed: 105,
  },
  {
    name: 'waiting for the slowest reader',
    file: 'packages/core/dead-letters/trim.ts',
    code: 'Math.min(...state.readers',
    instead: 'Math.max(...state.readers',
    verdict: /cleaned before every reader/,
    needs: (c) => c.deadLetterRate > 0.5 && c.readerNames.length > 1 && c.pauseRate < 0.05,
    seed: 5,
  },
  {
    name: "the mover's look for a reschedule",
    file: 'packages/core/dead-letters/move.ts',
    code: ' && !awaitsReschedule(message)',
    instead: '',
    verdict: DELETED,
    needs: (c) => reschedules(c) && c.deadLetterRate > 0.5,
    seed: 1529,
  },
  {
    name: 'the check against storage before an eviction',
    file: 'packages/core/housekeeper/queue-steps.ts',
    code: 'ids.map((id) => ({ queue, id }))',
    instead: '[]',
    verdict: /evicted from a queue that was within its limit/,
    needs: (c) =>
      c.hasFullQueue &&
      c.outages.includes('rollback') &&
      c.newProcessRate === 1 &&
      c.pauseRate < 0.05,
    seed: 78,
  },
  {
    name: "keeping a process's mark",
    file: 'packages/cache/redis/last-writes.ts',
    code: 'isLater(mark, this.of(shard))',
    instead: "this.#process === 'recovery' && isLater(mark, this.of(shard))",
    verdict: /A process did not notice/,
    needs: (c) => often('rollback', c) && c.newProcessRate < 1,
    seed: 14,
  },
  {
    name: "saving the recovery task's mark",
    file: 'packages/core/recovery/index.ts',
    code: 'status.mark !== mark',
    instead: 'false',
    verdict: /A recovery run did not notice/,
    needs: (c) =>
      often('rollback', c) &&
      !c.outages.includes('wipe') &&
      c.newProcessRate === 1 &&
      c.housekeepers > 0 &&
      c.pauseRate < 0.05,
    seed: 35,
  },
  {
    name: 'telling work in flight from damage',
    file: 'packages/core/consistency/damage.ts',
    code: 'Boolean(isLeaving || isBeingAdded || isBeingWoken)',
    instead: 'false',
    verdict: /A repair was counted although nothing failed/,
    needs: (c) => c.isCalm && c.housekeepers > 1 && c.pauseRate >= 0.05,
    seed: 77,
  },
  {
    name: "holding a pull's leases",
    file: 'packages/core/delivery/hold-leases.ts',
    code: '!isHeld ||',
    instead: 'true ||',
    verdict: /A pull that delivered nothing used an attempt/,
    needs: (c) => c.faultRate >= 0.05 && c.pauseRate >= 0.05 && c.msBetweenOutages > 3000,
    seed: 3187,
  },
  {
    name: 'waking for work that follows other work',
    file: lua('lib/wake'),
    code: 'is_quiet and workers or 1',
    instead: 'is_quiet and workers or 0',
    verdict: /Deliverable work was not woken for/,
    needs: (_, seed) => wakesWorkers(seed),
    seed: 11,
  },
  {
    name: "counting other queues' leases",
    file: lua('lib/holds'),
    code: "Prefix.total(prefix, 'leased')",
    instead: 'prefix.queues[1].leased',
    verdict: /shared_max_in_flight was exceeded/,
    needs: (c) => c.hasFlowControl && c.hasSharedLimits,
    seed: 5,
  },
  {
    name: 'charging the shared bucket',
    file: lua('lib/flow'),
    code: 'Bucket.charge(queue.shared, deliveries)',
    instead: '',
    verdict: /shared_rate_limit was exceeded/,
    needs: (c) => c.hasFlowControl && c.hasSharedLimits,
    seed: 30,
  },
  {
    name: 'keeping slots on their grid',
    file: lua('lib/schedule'),
    code: ' - (after_ms - origin_ms) % every_ms',
    instead: '',
    verdict: /A schedule drifted/,
    needs: (c) => c.hasSchedules,
    seed: 26,
  },
  {
    name: 'remembering a dead letter',
    file: 'packages/core/dead-letters/move.ts',
    code: 'remember: entry.remember',
    instead: 'remember: undefined',
    verdict: /A removal left no memory/,
    needs: (c) => c.remembers && c.deadLetterRate > 0,
    seed: 23,
  },
  {
    name: 'the ceiling on woken workers',
    file: lua('lib/workers'),
    code: 'if #target.workers >= target.max_workers then return end',
    instead: '',
    verdict: /Too many workers were let in/,
    needs: (_, seed) => wakesWorkers(seed),
    seed: 11,
  },
];
