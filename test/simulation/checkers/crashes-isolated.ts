/** Messages that have timed out twice in a row are leased one at a time: in a queue, and by pulls from a prefix. */
import { prefixOf } from '#contract';
import { receiptOf } from '#core';
import { type Checker, demand } from '../checker.ts';
import type { World } from '../world.ts';

export const runsAlone = ({ timeouts }): boolean => timeouts >= 2;

export function crashesIsolated(world: World): Checker {
  const pulledByPrefix = new Set<string>();

  return {
    cacheCalled({ name, args, result }) {
      for (const entry of name === 'lease' ? result.entries : []) {
        if (!runsAlone(entry.state) || world.engines.redis.hasEvictedKeys(entry.queue)) continue;
        const isByPrefix = typeof args[0].from !== 'string';
        if (isByPrefix) pulledByPrefix.add(receiptOf(entry));
        const beside = world.conditions.queues
          .filter((queue) => prefixOf(queue) === prefixOf(entry.queue))
          .flatMap((queue) => world.entriesOf(queue))
          .filter(
            (other) =>
              other.phase === 'leased' &&
              other.dueAtMs > result.nowMs &&
              runsAlone(other.state) &&
              (other.queue === entry.queue || (isByPrefix && pulledByPrefix.has(receiptOf(other)))),
          );
        demand(beside.length === 1, 'A message that keeps timing out did not run alone', beside);
      }
    },
  };
}
