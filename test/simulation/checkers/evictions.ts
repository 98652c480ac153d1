/**
 * Promise 1, for `max_elements`: a step takes no more messages than storage held beyond the limit, at
 * some moment since its eviction began. What the cache counted is no reason.
 */
import { type Checker, demand, type Operation } from '../checker.ts';
import type { World } from '../world.ts';

interface Moment {
  tick: number;
  stored: number;
  limit: number;
}

export function evictionsAreDue({ timeline, engines, conditions }: World): Checker {
  /** By queue: each state that storage has been in. */
  const moments = new Map<string, Moment[]>(
    conditions.queues.map((queue) => [queue, [{ tick: 0, stored: 0, limit: Infinity }]]),
  );
  const change = (queue: string, changed: (latest: Moment) => Partial<Moment>) => {
    const latest = moments.get(queue).at(-1);
    moments.get(queue).push({ ...latest, ...changed(latest), tick: timeline.tick });
  };

  /** An eviction begins when its task reads the limit, and another task may take it up from the cache. */
  const saved = engines.redis.notesThatRollBack({ beganAtTick: 0 });
  const beganAtTick = new Map<string, number>();
  const stepOf = ({ number }: Operation, queue: string) => `${number} ${queue}`;

  function check(queue: string, sinceTick: number, evicted: number) {
    const all = moments.get(queue);
    const during = all.slice(all.findLastIndex(({ tick }) => tick <= sinceTick));
    // An edit binds the cache a moment after it is stored, so the two need not be of one moment.
    const most = Math.max(...during.map(({ stored }) => stored));
    const limit = Math.min(...during.map((moment) => moment.limit));
    const promise = 'A message was evicted from a queue that was within its limit';
    demand(evicted <= most - limit, promise, { queue, evicted, during });
  }

  return {
    storageChanged({ before, after }) {
      if (before && after) return;
      change((before ?? after).queue, ({ stored }) => ({ stored: stored + (after ? 1 : -1) }));
    },

    storageCalled({ operation, name, args: [scope], result }) {
      if (name === 'readSettings') beganAtTick.set(stepOf(operation, scope[0].name), timeline.tick);
      if (name === 'editSettings' && scope.level === 'queue')
        change(scope.name, () => ({ limit: result.values.max_elements || Infinity }));
    },

    cacheCalled({ operation, name, args: [queue], result }) {
      if (name === 'readEviction' && result && result.cursor !== '')
        beganAtTick.set(stepOf(operation, queue), saved.get(queue).beganAtTick);
      if (name !== 'markExcess') return;
      const sinceTick = beganAtTick.get(stepOf(operation, queue)) ?? operation.startTick;
      saved.update(queue, { beganAtTick: sinceTick });
      if (result.length > 0) check(queue, sinceTick, result.length);
    },
  };
}
