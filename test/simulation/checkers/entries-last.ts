/**
 * A late or repeated call never sets back the entry of a stored message. The consistency scan would mend most
 * of these in the end, so the other checkers seldom see them.
 */
import { type Checker, demand } from '../checker.ts';
import type { World } from '../world.ts';

export function entriesLast({ engines }: World): Checker {
  return {
    async cacheCalled({ name, args, before, visits }) {
      // A queue that has lost one key is emptied, to be filled again from storage.
      if (visits.some(({ shard, deletesKeys }) => deletesKeys && shard.hasEvictedKeys)) return;
      for (const [index, old] of before.entries()) {
        if (!old) continue;
        const entry = engines.redis.entryOf(old);
        const details = { name, old, entry };
        if (!entry) {
          const [stored] = await engines.storage.readRecords([old]);
          demand(stored?.generation !== old.generation, 'A stored message lost its entry', details);
          continue;
        }
        demand(entry.revision >= old.revision, 'An entry went back to an earlier add', details);
        const isHeld = old.phase === 'leased' && old.dueAtMs > engines.cacheNowMs;
        if (name !== 'replace' || !isHeld || args[0][index].holdsLease) continue;
        // A shard that went back may still have a lease that its worker has settled.
        const { lease, settledAs, putOff } = args[0][index].record.state;
        const wasSettled = lease === old.state.lease && settledAs + putOff !== '';
        demand(entry.phase === 'leased' || wasSettled, "A repair ended a worker's lease", details);
      }
    },
  };
}
