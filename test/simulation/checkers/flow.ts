/**
 * Works out what flow control should allow, from the calls that each shard has taken and still has.
 * It reads nothing of what the scripts keep about limits, so it can disagree with them.
 */
import { type Configuration, prefixOf, UNSET, withDefaults } from '#contract';
import { type Entry, groupBy, stampOf } from '#core';
import type { Checker } from '../checker.ts';
import type { World } from '../world.ts';

interface PrefixNote {
  /** The latest settings that the shard was given. */
  version: number;
  values: Configuration;
  /** The version that last changed the rate limit or its window. */
  rateVersion: number;
  /** Whether every queue's place in line has been planned under these settings. */
  isReplanned: boolean;
}

interface QueueNote {
  lockedUntilMs: number;
  /** The times of the deliveries under `rateVersion`, since the last refund. */
  deliveryTimes: number[];
  /** The most that the bucket can have lacked at `chargedAtMs`, in deliveries times the window. */
  debt: number;
  chargedAtMs: number;
  rateVersion: number;
}

export interface Flow extends Checker {
  settingsOf(prefix: string): PrefixNote;
  isLocked(queue: string): boolean;
  deliveryTimesOf(queue: string): number[];
  /** True only if no setting or lock can be holding back the queue, which has this many leases. */
  mustDeliver(queue: string, inFlight: number): boolean;
}

export const hasDue = (entries: Entry[], nowMs: number): boolean =>
  entries.some(
    ({ phase, dueAtMs }) => ['ready', 'leased', 'locked'].includes(phase) && dueAtMs <= nowMs,
  );

export function flowModel({ engines }: World): Flow {
  const prefixes = engines.redis.notesThatRollBack<PrefixNote>({
    version: 0,
    values: withDefaults(UNSET),
    rateVersion: 0,
    isReplanned: true,
  });
  const queues = engines.redis.notesThatRollBack<QueueNote>({
    lockedUntilMs: 0,
    deliveryTimes: [],
    debt: 0,
    chargedAtMs: 0,
    rateVersion: 0,
  });
  const isLocked = (queue: string) => queues.get(queue).lockedUntilMs > engines.cacheNowMs;

  /** After a change of the rate limit, the bucket may have been emptied by the last delivery before it. */
  function bucketOf(queue: string) {
    const { values, rateVersion } = prefixes.get(prefixOf(queue));
    const note = queues.get(queue);
    const isSameRate = note.rateVersion === rateVersion;
    const size = values.rate_limit * values.rate_window_ms;
    const refill = (engines.cacheNowMs - note.chargedAtMs) * values.rate_limit;
    const debt = Math.max(0, (isSameRate ? note.debt : size) - refill);
    return { size, debt, deliveryTimes: isSameRate ? note.deliveryTimes : [] };
  }

  function charge(queue: string, deliveries: number) {
    const { values, rateVersion } = prefixes.get(prefixOf(queue));
    if (!values.rate_limit) return;
    const { size, debt, deliveryTimes } = bucketOf(queue);
    queues.update(queue, {
      deliveryTimes: [...deliveryTimes, ...Array(deliveries).fill(engines.cacheNowMs)],
      debt: Math.min(size, debt + deliveries * values.rate_window_ms),
      chargedAtMs: engines.cacheNowMs,
      rateVersion,
    });
  }

  function configure({ level, name, version, values: given }) {
    const old = prefixes.get(name);
    if (level !== 'prefix' || version <= old.version) return;
    const values = withDefaults(given);
    const changes = (setting: string) => values[setting] !== old.values[setting];
    const changesRate = changes('rate_limit') || changes('rate_window_ms');
    prefixes.update(name, {
      version,
      values,
      rateVersion: changesRate ? version : old.rateVersion,
      isReplanned: old.isReplanned && !changesRate && !changes('max_in_flight'),
    });
  }

  const afterCall = {
    configure: ([settings]) => settings.forEach(configure),

    replan([prefix], isDone) {
      if (isDone) prefixes.update(prefix, { isReplanned: true });
    },

    lease(_, { entries }) {
      for (const [queue, { length }] of groupBy(entries, ({ queue }) => queue))
        charge(queue, length);
    },

    settle([settles, stamp], outcomes) {
      for (const [index, { queue, queueLockMs }] of settles.entries()) {
        const { applied, entry } = outcomes[index];
        // A repeat of a settle succeeds too, but takes no step and locks nothing.
        if (!applied || stampOf(entry.state) !== stamp) continue;
        const untilMs = Math.max(queues.get(queue).lockedUntilMs, engines.cacheNowMs + queueLockMs);
        queues.update(queue, { lockedUntilMs: untilMs });
      }
    },

    // What a pull gives back reached no worker, and is refunded.
    release([claims, refunds], outcomes) {
      for (const [index, { queue }] of claims.entries())
        if (refunds && outcomes[index].applied) queues.update(queue, { deliveryTimes: [] });
    },
  };

  return {
    cacheCalled: ({ name, args, result }) => afterCall[name]?.(args, result),
    settingsOf: prefixes.get,
    isLocked,
    deliveryTimesOf: (queue) => bucketOf(queue).deliveryTimes,

    mustDeliver(queue, inFlight) {
      const { values } = prefixes.get(prefixOf(queue));
      const { size, debt } = bucketOf(queue);
      return (
        !values.paused &&
        !isLocked(queue) &&
        inFlight < (values.max_in_flight || Infinity) &&
        (!values.rate_limit || debt + values.rate_window_ms <= size)
      );
    },
  };
}
