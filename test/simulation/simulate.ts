import { memoryCache } from '#cache/memory/cache';
import { disaster, housekeeper, producer, regulator, worker } from './actors.ts';
import { converge } from './checkers/convergence.ts';
import { deadLetters } from './checkers/dead-letters.ts';
import { goneStaysGone } from './checkers/gone-stays-gone.ts';
import { limitsHold } from './checkers/limits-hold.ts';
import { nothingLost } from './checkers/nothing-lost.ts';
import { oneLease } from './checkers/one-lease.ts';
import { settlesLast } from './checkers/settles-last.ts';
import { timelyAndBounded } from './checkers/timely-and-bounded.ts';
import type { OpenCache } from './engines.ts';
import { operator, reader } from './log-actors.ts';
import { World } from './world.ts';

const STORM_MS = 20_000;
const CHECKERS = [
  nothingLost,
  settlesLast,
  oneLease,
  goneStaysGone,
  timelyAndBounded,
  deadLetters,
  limitsHold,
];

export interface Run {
  /** Undefined if every promise held. */
  failure: string | undefined;
  operations: number;
  history: World['history'];
}

/** A storm of requests and faults, then calm. The same seed always gives the same run. */
export async function simulate(
  seed: number,
  openCache: OpenCache = (now) => memoryCache(now),
): Promise<Run> {
  const world = new World(seed, openCache);
  const { timeline, chance, weather } = world;
  world.checkers.push(...CHECKERS.map((checker) => checker(world)));

  const repeating = (turn) => async () => {
    while (!weather.isCalm) {
      await turn(world);
      await timeline.sleep(chance.between(1, turn === worker ? 100 : 250));
    }
  };
  const turns = [
    ...Array(chance.between(1, 3)).fill(producer),
    ...Array(chance.between(2, 5)).fill(worker),
    ...Array(weather.housekeepers).fill(housekeeper),
    ...(weather.deadLetterRate > 0 ? [operator, ...Array(chance.between(0, 2)).fill(reader)] : []),
    ...(weather.hasFlowControl ? [regulator] : []),
    disaster,
  ];

  let failure: string | undefined;
  try {
    await world.engines.loseCache();
    timeline.after(STORM_MS, () => {
      weather.isCalm = true;
    });
    await timeline.play(turns.map(repeating));
    await timeline.play([() => converge(world)]);
    await world.tell('ended');
  } catch (error) {
    failure = `Seed ${seed} failed. Replay it: npm run simulate -- --seed ${seed} --trace\n${error.stack}`;
  }
  return { failure, operations: world.operations, history: world.history };
}
