/** A pause and each limit bind every lease that is granted after their edit has returned. */
import { groupBy, receiptOf } from '#core';
import { KEYS, PREFIX } from '../actors.ts';
import type { Checker, World } from '../world.ts';
import { demand } from './terms.ts';

export function limitsHold({ engines }: World): Checker {
  const editedTo = new Map<number, number>();
  let boundVersion = 0;
  /** Since the cache was last lost. By queue: when each lease was granted under these settings. */
  let grants = new Map<string, number[]>();
  let lockedUntilMs = new Map<string, number>();
  const settled = new Set<string>();

  async function checkLeases(queue: string, count: number, nowMs: number) {
    demand(!(lockedUntilMs.get(queue) > nowMs), 'A locked queue delivered', queue);
    const [{ version, values }] = await engines.storage.readSettings([
      { level: 'prefix', name: PREFIX },
    ]);
    // With a later edit under way, either version may apply.
    if (version !== boundVersion) return;
    demand(!values.paused, 'A paused queue delivered', queue);

    const entries = await engines.cache.entries.read(KEYS.filter((key) => key.queue === queue));
    const inFlight = entries.filter((entry) => entry?.phase === 'leased').length;
    demand(inFlight <= (values.max_in_flight || Infinity), 'max_in_flight was exceeded', entries);

    const times = [...(grants.get(queue) ?? []), ...Array(count).fill(nowMs)];
    grants.set(queue, times);
    for (const [index, sinceMs] of values.rate_limit ? times.entries() : []) {
      const allowed = values.rate_limit * (values.rate_window_ms + nowMs - sinceMs);
      const isWithin = (times.length - index) * values.rate_window_ms <= allowed;
      demand(isWithin, 'rate_limit was exceeded', { times, values });
    }
  }

  return {
    async cacheCalled({ operation, name, args, result }) {
      // What a pull gives back reached no worker.
      if (name === 'release' && args[1]) grants = new Map();
      if (
        name === 'configure' &&
        operation.name === 'edit-queue' &&
        operation.request.queue_prefix
      ) {
        editedTo.set(operation.number, args[0][0].version);
      }
      for (const [index, { queue, receipt, queueLockMs }] of name === 'settle'
        ? args[0].entries()
        : []) {
        if (!result[index].applied || settled.has(receiptOf(result[index].entry))) continue;
        settled.add(receipt);
        lockedUntilMs.set(
          queue,
          Math.max(lockedUntilMs.get(queue) ?? 0, engines.cacheNowMs + queueLockMs),
        );
      }
      for (const [queue, entries] of name === 'lease'
        ? groupBy(result.entries, (entry) => entry.queue)
        : []) {
        await checkLeases(queue, entries.length, result.nowMs);
      }
    },

    answered({ name, number }, reply) {
      if (name !== 'edit-queue' || !reply || !(editedTo.get(number) > boundVersion)) return;
      boundVersion = editedTo.get(number);
      grants = new Map();
    },

    cacheLost({ isWiped }) {
      [grants, lockedUntilMs] = [new Map(), new Map()];
      if (isWiped) return;
      // A replica that was behind may have older settings, until the patrol comes by.
      boundVersion = -1;
      editedTo.clear();
    },
  };
}
