/** Promises 6 and 7: no lock, lease or expiry waits for a schedule, and all work is bounded. */
import { TASKS } from '#core';
import { KEYS } from '../actors.ts';
import type { Checker, World } from '../world.ts';
import { deliveriesOf, demand } from './terms.ts';

/** Each item of a storage batch counts as a call. */
const MAX_ENGINE_CALLS = 400;

export function timelyAndBounded({ engines, weather }: World): Checker {
  return {
    async cacheCalled({ operation, name, args, result }) {
      const isBounded = TASKS.includes(operation.name) || operation.engineCalls <= MAX_ENGINE_CALLS;
      demand(isBounded, 'A request went on and on', operation);
      if (name === 'nextTurns' && result.isAll && !weather.hasFlowControl) {
        for (const entry of await engines.cache.read(KEYS)) {
          const isDue =
            ['ready', 'leased', 'locked'].includes(entry?.phase) && entry.dueAtMs <= result.nowMs;
          const hasTurn = result.queues.some(({ queue }) => queue === entry?.queue);
          demand(!isDue || hasTurn, 'A queue that could deliver got no turn', entry);
        }
      }
      if (name !== 'lease' || result.stoppedBy === 'settings') return;
      const [{ from, amount }] = args;
      const queues = from.queues?.map(({ queue }) => queue) ?? [from];
      const mayLeaveSome =
        weather.hasFlowControl || from.isAll === false || result.entries.length === amount;
      for (const entry of await engines.cache.read(
        KEYS.filter((key) => queues.includes(key.queue)),
      )) {
        const isHeld = entry?.phase === 'leased' || entry?.phase === 'locked';
        demand(
          !isHeld || entry.dueAtMs > result.nowMs,
          'A pull left an ended lock or lease',
          entry,
        );
        demand(
          entry?.phase !== 'ready' || mayLeaveSome,
          'A pull passed over a ready message',
          entry,
        );
      }
    },

    answered(operation, reply) {
      for (const message of deliveriesOf(operation, reply)) {
        demand(
          (message.expires_at_ms ?? Infinity) > operation.startMs,
          'An expired message was delivered',
          message,
        );
      }
    },
  };
}
