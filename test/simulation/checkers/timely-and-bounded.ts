/** Promises 6 and 7: no lock, lease or expiry waits for a schedule, and all work is bounded. */
import { BUDGET_MS, TASKS } from '#core';
import { KEYS } from '../actors.ts';
import type { Checker, Operation, World } from '../world.ts';
import { deliveriesOf, demand } from './terms.ts';

/** Each item of a storage batch counts as a call. */
const MAX_ENGINE_CALLS = 400;

/** A log whose limit was lowered loses many segments. Time bounds that work, so each earns its calls. */
const CALLS_PER_SEGMENT = 10;

export function timelyAndBounded({ engines, weather }: World): Checker {
  const earned = new WeakMap<Operation, number>();
  const earnedBy = (operation: Operation) => earned.get(operation) ?? 0;
  return {
    logCalled({ operation, name, args, result, before }) {
      const raisedFloor = name === 'ledgers.swap' && result && args[2].floor > before.state.floor;
      if (raisedFloor && engines.cacheNowMs < operation.startMs + BUDGET_MS)
        earned.set(operation, earnedBy(operation) + CALLS_PER_SEGMENT);
    },

    async cacheCalled({ operation, name, args, result }) {
      const isBounded =
        TASKS.includes(operation.name) ||
        operation.engineCalls <= MAX_ENGINE_CALLS + earnedBy(operation);
      demand(isBounded, 'A request went on and on', operation);
      if (name === 'nextTurns' && result.isAll && !weather.hasFlowControl) {
        for (const entry of await engines.cache.entries.read(KEYS)) {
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
      for (const entry of await engines.cache.entries.read(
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
