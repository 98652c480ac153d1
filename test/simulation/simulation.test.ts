import { execFileSync } from 'node:child_process';
import { describe, expect, test } from 'vitest';
import { tcpTransport } from '#cache/redis/tcp';
import { groupBy, keyText, numbersBetween, sumOf } from '#core';
import { closing, LUA_ENGINES, onEach, PATIENT, servers } from '../support/engines.ts';
import { ROOT, RUNS_LONG_TESTS } from '../support/programs.ts';
import { hasSmallBounds, SMALL_BOUNDS, simulator } from './load.ts';
import { repeatOnRedis } from './real-redis.ts';

/** So each commit tries seeds that none before has, and a rerun tries the same. */
const SEEDS_PER_COMMIT = 10;

const simulate = simulator();

describe('every promise holds', () => {
  const starts = numbersBetween(0, RUNS_LONG_TESTS ? 4 : 1).map((n) => 15 * (n - 1));
  test.each(starts)('for the 15 seeds after %i', async (start) => {
    for (const seed of numbersBetween(start, start + 15))
      expect((await simulate(seed)).failure).toBeUndefined();
  });

  test.runIf(RUNS_LONG_TESTS)("for seeds that follow from the commit's hash", async () => {
    const hash = execFileSync('git', ['rev-parse', 'HEAD'], { cwd: ROOT, encoding: 'utf8' });
    const start = Number.parseInt(hash.slice(0, 7), 16);
    console.log(`Simulating the seeds ${start + 1} to ${start + SEEDS_PER_COMMIT}`);
    for (const seed of numbersBetween(start, start + SEEDS_PER_COMMIT))
      expect((await simulate(seed)).failure).toBeUndefined();
  });
});

test('a seed replays exactly, and another does not', async () => {
  const [first, other, again] = [await simulate(8), await simulate(12), await simulate(8)];
  expect(again.history).toEqual(first.history);
  expect(other.history).not.toEqual(first.history);
});

const { STEP_LIMIT, QUEUE_LIMIT } = SMALL_BOUNDS;

/** Each is given the details of a run's steps of one name, such as `cache.lease`. */
const SITUATIONS = {
  'a lease stops at the byte limit': (steps) =>
    steps('cache.lease').some(({ result }) => result?.stoppedBy === 'bytes'),
  'a lease stops at the limit of expired entries': (steps) =>
    steps('cache.lease').some(({ result }) => result?.stoppedBy === 'expired'),
  'a lease takes back as many as a step may': (steps) =>
    steps('cache.lease').some(
      ({ result }) =>
        result?.takenBack.filter(({ from }) => from === 'leased').length >= STEP_LIMIT,
    ),
  'a pull clears a backlog before it leases': (steps) =>
    steps('cache.lease').some(({ result }) => result?.stoppedBy === 'backlog'),
  'wide entries end a step before its limit of entries': (steps) =>
    steps('cache.lease').some(
      ({ result }) => result?.stoppedBy === 'backlog' && result.takenBack.length < STEP_LIMIT,
    ),
  'a step takes several queues': (steps) =>
    steps('cache.markExpired').some(({ args }) => args[0].length === QUEUE_LIMIT),
  'an eviction checks its queue in several pages': (steps) =>
    steps('cache.markExcess').some(({ args }) => args[1].cursor !== null),
  'a pull renews its leases while storage is slow': (steps) =>
    steps('cache.extend').some(({ operation }) => operation.name === 'pull'),
  'more queues wait than a step may open': (steps) =>
    steps('cache.nextTurns').some(
      ({ result }) => result?.queues.length === QUEUE_LIMIT && !result.isAll,
    ),
  'a sweep marks as many as a step may': (steps) =>
    steps('cache.markExpired').some(({ result }) => result?.length === STEP_LIMIT),
  'a replan takes more than one step': (steps) =>
    steps('cache.replan').some(({ result }) => result === false),
  'only a part of an add is indexed': (steps) =>
    [...groupBy(steps('cache.index'), ({ operation }) => operation)].some(
      ([{ name, request }, parts]) =>
        name === 'add' &&
        sumOf(parts, ({ args }) => args[0].length) < new Set(request.messages.map(keyText)).size,
    ),
  'a call to every shard fails on one': (steps) =>
    steps('cache.nextRebuildStep').some(({ error }) => error) &&
    steps('a shard loses calls').some(({ shard }) => shard > 0),
  'one shard is rolled back alone': (steps) =>
    steps('a shard loses calls').some(
      ({ shard, kept, atMs }, _, all) =>
        shard > 0 && kept > 0 && all.filter((each) => each.atMs === atMs).length === 1,
    ),
};

function stepsOf(history) {
  const operations = new Map();
  const steps = history.map(([atMs, what, details]) => {
    const [, number, name] = what.match(/^(#\d+ )?(.*)$/);
    if (!operations.has(number)) operations.set(number, { name, request: details });
    return { ...details, atMs, name, operation: operations.get(number) };
  });
  const byName = groupBy(steps, ({ name }) => name);
  return (name: string) => byName.get(name) ?? [];
}

test.runIf(RUNS_LONG_TESTS)(
  'the seeds with small bounds reach them, and meet partial failures',
  async () => {
    let unseen = Object.keys(SITUATIONS);
    for (const seed of numbersBetween(412, 800).filter(hasSmallBounds)) {
      const { failure, history } = await simulate(seed);
      expect(failure).toBeUndefined();
      const steps = stepsOf(history);
      unseen = unseen.filter((situation) => !SITUATIONS[situation](steps));
      if (unseen.length === 0) break;
    }
    expect(unseen).toEqual([]);
  },
);

onEach(LUA_ENGINES, (_, server) => {
  test.each([1, 2, 3, 4])(
    'seed %i runs on Redis step for step as on the embedded Lua',
    async (seed) => {
      const { failure, redisSteps } = await simulate(seed);
      expect(failure).toBeUndefined();
      const transport = closing(tcpTransport({ uri: servers[server], cluster: false, ...PATIENT }));
      expect(await repeatOnRedis(transport, redisSteps)).toBeGreaterThan(100);
    },
  );
});
