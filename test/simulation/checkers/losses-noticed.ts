/**
 * A shard that has lost a write is checked against storage again: from the next call of the process that
 * made the write, and from the next recovery run if an earlier run came after the write.
 */
import { type CacheCall, type Checker, demand, type Operation } from '../checker.ts';
import type { Process } from '../process.ts';
import type { Visit } from '../shard.ts';
import type { World } from '../world.ts';

/** Those that only page through names, or save a position, do not look at marks. */
const NOTICING_CALLS = [
  ...['index', 'read', 'markForRemoval', 'drop', 'count', 'configure'],
  ...['nextTurns', 'lease', 'settle', 'extend', 'release'],
  ...['takeBack', 'markExpired', 'readEviction', 'markExcess', 'nextRebuildStep'],
];

function demandRecheck(write: Visit, promise: string): void {
  const { shard, number, lostAfter } = write;
  const hasBegunAgain = shard.visits.some((visit) => visit.begins && visit.number > lostAfter);
  const isWaiting = shard.field('recovered') === null;
  demand(hasBegunAgain || isWaiting, promise, { shard: shard.number, number, lostAfter });
}

interface Write {
  call: CacheCall;
  visit: Visit;
}

const counterOf = ({ call, visit }: Write) =>
  call.lastWrites.of(visit.shard.number).split(' ').slice(1, 3).join();

/**
 * A mark is a count in one counter. Another write that was sent in ignorance of this one hides its loss by
 * landing after the loss, which makes up the count, or by taking another counter.
 */
function hides(other: Write, write: Write): boolean {
  if (other === write || other.call.sentAtTick > write.call.repliedAtTick) return false;
  const wasUnderWay = other.call.repliedAtTick >= write.call.sentAtTick;
  return (
    other.visit.number > write.visit.lostAfter ||
    (wasUnderWay && counterOf(other) !== counterOf(write))
  );
}

export function processesNotice(): Checker {
  const writesBy = new Map<Process, Write[]>();

  function check(call: CacheCall, writes: Write[]) {
    for (const write of writes) {
      const isOwed =
        write.visit.isWorthAMark &&
        write.visit.lostAfter &&
        write.call.repliedAtTick <= call.sentAtTick &&
        !writes.some((other) => hides(other, write));
      if (isOwed) demandRecheck(write.visit, 'A process did not notice that its write was lost');
    }
  }

  return {
    cacheCalled(call) {
      if (call.isCarried) return;
      const { process } = call.operation;
      const writes = writesBy.get(process) ?? [];
      writesBy.set(process, writes);
      for (const visit of call.visits) {
        const { shard, isWorthAMark } = visit;
        if (NOTICING_CALLS.includes(call.name))
          check(
            call,
            writes.filter((write) => write.visit.shard === shard),
          );
        if (isWorthAMark || visit.countsWrite) writes.push({ call, visit });
      }
    },
  };
}

interface RecoveryRun {
  /** The latest write that each shard had when the run came. */
  saw: Visit[];
  /** When it last touched a mark, in the cache or in storage. */
  markedAtTick: number;
  completedAtTick?: number;
}

export function recoveryNotices({ timeline }: World): Checker {
  const runs = new Map<Operation, RecoveryRun>();

  /** Of two runs at once, the one with the older mark may be the last to save it. */
  const wasAlone = (operation: Operation, { completedAtTick }: RecoveryRun) =>
    [...runs].every(
      ([other, { markedAtTick }]) =>
        other === operation ||
        other.startTick > completedAtTick ||
        markedAtTick < operation.startTick,
    );

  return {
    cacheCalled({ name, operation, args, visits }) {
      if (name !== 'status' || !args[0]?.renews) return;
      for (const [earlier, run] of runs) {
        if (!(run.completedAtTick < operation.startTick)) continue;
        for (const write of run.saw) {
          const isOwed = write.lostAfter && visits.some(({ shard }) => shard === write.shard);
          if (isOwed && wasAlone(earlier, run))
            demandRecheck(write, 'A recovery run did not notice a loss older than the last run');
        }
      }
      const saw = visits.flatMap(
        ({ shard }) => shard.visits.findLast(({ isWorthAMark }) => isWorthAMark) ?? [],
      );
      runs.set(operation, { saw, markedAtTick: timeline.tick });
    },

    storageCalled({ operation, name }) {
      if (name === 'swapBookmark' && runs.has(operation))
        runs.get(operation).markedAtTick = timeline.tick;
    },

    completed(operation) {
      if (runs.has(operation)) runs.get(operation).completedAtTick = timeline.tick;
    },
  };
}
