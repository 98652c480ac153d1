/** The wake targets of a run, their wake-ups, and the workers that answer them. */
import type { WakeTarget, WakeUp } from '#core';
import { pull, type Turn, workOn } from './actors.ts';
import type { Conditions } from './conditions.ts';
import type { World } from './world.ts';

export const wakesWorkers = (seed: number): boolean => seed % 11 === 0;

/** One queue of the first prefix, and each other prefix whole. */
export function wakeTargetsOf({ prefixes, queues }: Conditions): WakeTarget[] {
  return [
    { level: 'queue', name: queues[0], maxWorkers: 1, windowMs: 1000 },
    ...prefixes.slice(1).map((name) => ({ level: 'prefix', name, maxWorkers: 2, windowMs: 300 })),
  ];
}

/** Whether a request is from a woken worker, and others have all the places. */
export function isOneTooMany(
  { engines: { redis } }: World,
  { worker, queue, queue_prefix },
): boolean {
  const target = worker && redis.wakeTargets.find(({ name }) => name === (queue ?? queue_prefix));
  if (!target) return false;
  const places = redis.workersOf(target).filter((record) => record.startsWith('worker '));
  return places.filter((place) => !place.includes(worker.id)).length >= target.maxWorkers;
}

const arrivalOf = ({ dueAtMs, waitMs }: WakeUp) => dueAtMs - waitMs;

/** Takes a wake-up, which may be lost or come again. Works until a pull finds nothing, or until it leaves or dies. */
export const wokenWorker: Turn = async (world) => {
  const { chance, engines, conditions, timeline } = world;
  const { wakeUps } = engines.redis;
  const index = wakeUps.findIndex((wakeUp) => arrivalOf(wakeUp) <= engines.cacheNowMs);
  if (index < 0) return;
  const [{ target, dueAtMs, waitMs }] = chance.happens(0.1)
    ? [wakeUps[index]]
    : wakeUps.splice(index, 1);
  if (chance.happens(0.02)) return;
  await timeline.sleep(waitMs);

  const id = chance.token(6);
  const as = (state: string) => ({
    [target.level === 'queue' ? 'queue' : 'queue_prefix']: target.name,
    worker: { id, bell_at_ms: dueAtMs, concurrency: conditions.largestBatch, state },
  });
  while (!conditions.faultsHaveStopped && chance.happens(0.9)) {
    const messages = await pull(world, as('idle'));
    if (messages.length === 0) return;
    await workOn(world, messages, as(chance.pick(['busy', 'idle', 'finishing', 'leaving'])));
  }
  if (chance.happens(0.7)) await pull(world, as('leaving'));
};
