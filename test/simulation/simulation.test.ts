import { describe, expect, test } from 'vitest';
import { LUA_ENGINES, onEach } from '../support/engines.ts';
import { RUNS_LONG_TESTS } from '../support/programs.ts';
import { simulate } from './simulate.ts';

const range = (first: number, count: number) => Array.from({ length: count }, (_, n) => first + n);

describe('every promise holds', () => {
  const firsts = range(0, RUNS_LONG_TESTS ? 12 : 1).map((n) => 1 + 25 * n);
  test.each(firsts)('for 25 seeds from %i', async (first) => {
    for (const seed of range(first, 25)) expect((await simulate(seed)).failure).toBeUndefined();
  });
});

test('a seed replays exactly, and another does not', async () => {
  const [first, again, other] = [await simulate(7), await simulate(7), await simulate(8)];
  expect(again.history).toEqual(first.history);
  expect(other.history).not.toEqual(first.history);
});

onEach(LUA_ENGINES, (open) => {
  test.each(range(1, 4))(
    'seed %i runs on Redis step for step as on the embedded Lua',
    async (seed) => {
      const { failure, history } = await simulate(seed, open);
      expect(failure).toBeUndefined();
      const onMemory = (await simulate(seed)).history;
      for (const [index, step] of onMemory.entries()) expect(history[index]).toEqual(step);
    },
  );
});
