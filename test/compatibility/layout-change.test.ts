/** A deploy that changes Redis's key layout, and a rollback across it. */
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { redisCache } from '#cache/redis/cache';
import { tcpTransport } from '#cache/redis/tcp';
import { QUEUE_LIMIT } from '#core';
import { closing, onEach, PATIENT, removing, servers } from '../support/engines.ts';
import { failNext } from '../support/faults.ts';
import { redisCommand, startRedis } from '../support/servers.ts';
import { claimOf, numbered } from '../support/service.ts';
import { importVariant } from '../support/variant.ts';
import { expectSameAnswers } from './answers.ts';
import { RECORDINGS, RECORDINGS_SINCE_0_2 } from './releases.ts';
import { HOUR_MS } from './scenario.ts';
import { keysOf, SIDE_BY_SIDE } from './side-by-side.ts';

describe.skipIf(!servers.redis).each(RECORDINGS)('$name', (recording) => {
  const namesItsKeys = RECORDINGS_SINCE_0_2.includes(recording);
  test.skipIf(!recording.isAvailable)(
    `nothing is lost but leases, and its keys are ${namesItsKeys ? 'deleted' : 'left alone'}`,
    async () => {
      // The stored checkpoint fixes the keys' prefix, so no other test may share this Redis.
      const { uri } = removing(await startRedis());
      await recording.loadRedis(uri);
      const keys = await redisCommand(uri, 'KEYS', '*');
      expect(keys).not.toEqual([]);
      const transport = tcpTransport({ uri, cluster: false, ...PATIENT });
      const { keyPrefix } = recording;
      const service = await recording.openService({
        open: (now) => closing(redisCache(transport, { keyPrefix, shardCount: 1, now })),
      });
      expect(await redisCommand(uri, 'EXISTS', ...keys)).toBe(namesItsKeys ? 0 : keys.length);
      await expectSameAnswers(service, recording.afterRebuild);
    },
  );
});

let oldFunctions: object;
beforeAll(async () => {
  oldFunctions = await importVariant('test/compatibility/other-release.ts', [
    {
      file: 'packages/cache/redis/cache.ts',
      code: 'options, LAYOUT_VERSION)',
      instead: 'options, LAYOUT_VERSION - 1)',
    },
  ]);
});

const pause = (service, queue: string, paused: boolean) =>
  service.call('edit-queue', { queue, configuration: { paused } });

const pullAll = async (service, queue: string) =>
  (await service.call('pull', { queue, amount: 9 })).messages;

onEach(SIDE_BY_SIDE, (open) => {
  /** The old release has served, and today's has just taken over. No consistency scan can hide a missed change. */
  async function upgraded(shardCount = 1) {
    const { today, other: old } = await open(oldFunctions, shardCount);
    today.context.scanBudget.unitsPerMinute = 1e-6;
    await old.run('recovery');
    await today.run('recovery');
    return { today, old };
  }

  test('all that the old functions accept after the rebuild takes effect at the next recovery run', async () => {
    const { today, old } = await upgraded(4);
    await today.add({ id: 'held', score: 1 }, { id: 'removed' }, { queue: 'paused', id: 'a' });
    const held = await today.pullOne();
    await old.call('add', { messages: numbered(QUEUE_LIMIT + 1, (n) => ({ queue: `p::${n}` })) });
    await old.call('remove', { queue: 'q', ids: ['removed'] });
    await pause(old, 'paused', true);

    expect(await today.run('recovery')).toMatchObject({ done: true, failed: 0 });
    expect(await keysOf(old)).toEqual([]);
    expect(await today.pull({ queue: null, queue_prefix: 'p', amount: 1000 })).toHaveLength(
      QUEUE_LIMIT + 1,
    );
    expect([await today.count(), await today.pull({ queue: 'paused' })]).toEqual([1, []]);
    expect(await today.ack(held)).toMatchObject({ success: true });
  });

  test('an old function that outlives the deletion gets another pass, also if a run dies', async () => {
    const { today, old } = await upgraded();
    for (const id of ['first', 'second']) {
      await old.call('add', { messages: [{ queue: 'q', id }] });
      failNext(today.context.cache.recovery, 'deleteKeys');
      await expect(today.run('recovery')).rejects.toThrow();
      await today.run('recovery');
      expect([await today.pullIds(), await keysOf(old)]).toEqual([[id], []]);
    }
  });

  test('a release that is rolled back to rebuilds its own index', async () => {
    const { today, old } = await upgraded();
    await today.add({ id: 'after' });
    expect(await pullAll(old, 'q')).toMatchObject([{ id: 'after' }]);
  });

  test.each([
    ["deletes today's keys", true],
    ["leaves today's keys as they were, as 0.2.0 does", false],
  ])('a rollback to a release that %s is noticed on the way forward', async (_, deletesKeys) => {
    const { today, old } = await upgraded(4);
    await today.add(
      ...['acked', 'finished', 'removed', 'untouched'].map((id, score) => ({ id, score })),
      ...['paused', 'resumed'].map((queue) => ({ queue, id: 'a' })),
    );
    await pause(today, 'resumed', true);
    // Long after the upgrade, when nobody looks for the old keys any more.
    today.advance(24 * HOUR_MS);
    await today.run('recovery');

    if (!deletesKeys) vi.spyOn(old.context.cache.recovery, 'deleteKeys').mockResolvedValue();
    await old.run('recovery');
    const [acked, finished] = (await old.call('pull', { queue: 'q', amount: 2 })).messages;
    await old.call('ack', { ...claimOf(acked), lock_ms: HOUR_MS, breakpoint: 'page 2' });
    await old.call('ack', { ...claimOf(finished), remove_message: true });
    await old.call('remove', { queue: 'q', ids: ['removed'] });
    await old.call('add', { messages: [{ queue: 'q', id: 'added' }] });
    await pause(old, 'paused', true);
    await pause(old, 'resumed', false);
    await old.run('recovery');
    expect((await keysOf(today)).length === 0).toBe(deletesKeys);

    expect(await today.run('recovery')).toMatchObject({ done: true, failed: 0 });
    expect(await today.count()).toBe(3);
    expect(await today.get('acked')).toMatchObject({ state: 'locked', breakpoint: 'page 2' });
    expect(await today.pullIds()).toEqual(['untouched', 'added']);
    expect(await pullAll(today, 'paused')).toEqual([]);
    expect(await pullAll(today, 'resumed')).toHaveLength(1);

    // So that a second rollback finds no stale index either.
    await today.run('recovery');
    expect(await keysOf(old)).toEqual([]);
  });
});
