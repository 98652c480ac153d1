/** Work in flight is not damage: where nothing goes wrong, no recheck starts and no repair is counted. */
import { sumOf } from '#core';
import { type Checker, demand, type Operation } from '../checker.ts';
import type { World } from '../world.ts';

/** This many repairs rightly start a recheck. */
const WIDESPREAD = 5;

export function noFalseAlarms({ conditions, engines }: World): Checker {
  /** A run starts with an empty cache, and its rebuild counts whatever it inserts. */
  const rebuilders = new Set<Operation>();
  const deleted = new Set<string>();
  /** An add that races its message's removal leaves an unmarked entry with no message. That is true damage. */
  let strays = 0;
  let repairs = 0;

  return {
    storageChanged({ name, before, after }) {
      if (after) return;
      deleted.add(before.generation);
      const entry = engines.redis.entryOf(before);
      const isUnmarked = entry?.generation === before.generation && entry.phase !== 'removing';
      if (name === 'delete' && isUnmarked) strays++;
    },

    cacheCalled({ operation, name, args, result, before, visits }) {
      demand(name !== 'deleteKeys', 'The cache was emptied although storage never went back', args);
      if (!conditions.isCalm) return;
      if (name === 'nextRebuildStep' && result.epoch) rebuilders.add(operation);
      for (const [index, { applied, entry }] of name === 'index' ? result.outcomes.entries() : []) {
        const isUnmarked = before[index]?.phase === 'removing' && entry.phase !== 'removing';
        if ((applied || isUnmarked) && deleted.has(entry.generation)) strays++;
      }

      const isFounded = name === 'recheck' && strays >= WIDESPREAD;
      const beginsRecheck = visits.some(({ begins }) => begins === 'recheck');
      demand(!beginsRecheck || isFounded, 'A recheck began although nothing was lost', name);

      if (name !== 'addCounts' || rebuilders.has(operation)) return;
      repairs += sumOf(args[0], ({ counter, amount }) => (counter === 'repaired' ? amount : 0));
      demand(repairs <= strays, 'A repair was counted although nothing failed', args);
    },
  };
}
