/** A deploy that changes Redis's key layout. */
import { beforeAll, describe, expect, test } from 'vitest';
import { QUEUE_LIMIT } from '#core';
import { onEach, servers, uniqueName } from '../support/engines.ts';
import { failNext } from '../support/faults.ts';
import { numbered } from '../support/service.ts';
import { importVariant } from '../support/variant.ts';
import { expectSameAnswers } from './answers.ts';
import { RECORDINGS } from './releases.ts';
import { cacheAt, keysUnder, SIDE_BY_SIDE } from './side-by-side.ts';

describe.skipIf(!servers.redis).each(RECORDINGS)('$name', (recording) => {
  test.skipIf(!recording.isAvailable)(
    'its keys are deleted, and nothing is lost but leases',
    async () => {
      const name = uniqueName();
      await recording.loadRedis(servers.redis, name);
      expect(await keysUnder(`${name}:v1`)).not.toEqual([]);
      const service = await recording.openService(cacheAt(name));
      await service.run('recovery');
      expect(await keysUnder(`${name}:v1`)).toEqual([]);
      await expectSameAnswers(service, recording.afterRebuild);
    },
  );
});

let oldFunctions: object;
beforeAll(async () => {
  oldFunctions = await importVariant('test/compatibility/other-release.ts', [
    {
      file: 'packages/cache/redis/cache.ts',
      code: 'LAYOUT_VERSION = 2',
      instead: 'LAYOUT_VERSION = 1',
    },
  ]);
});

onEach(SIDE_BY_SIDE, (open) => {
  test('all that the old functions accept after the rebuild takes effect at the next recovery run', async () => {
    const { today, other: old, name } = await open(oldFunctions, 4);
    await today.add({ id: 'held', score: 1 }, { id: 'removed' }, { queue: 'paused', id: 'a' });
    const held = await today.pullOne();
    await old.call('add', { messages: numbered(QUEUE_LIMIT + 1, (n) => ({ queue: `p::${n}` })) });
    await old.call('remove', { queue: 'q', ids: ['removed'] });
    await old.call('edit-queue', { queue: 'paused', configuration: { paused: true } });

    expect(await today.run('recovery')).toMatchObject({ done: true, failed: 0 });
    expect(await keysUnder(`${name}:v1`)).toEqual([]);
    expect(await today.pull({ queue: null, queue_prefix: 'p', amount: 1000 })).toHaveLength(
      QUEUE_LIMIT + 1,
    );
    expect([await today.count(), await today.pull({ queue: 'paused' })]).toEqual([1, []]);
    expect(await today.ack(held)).toMatchObject({ success: true });
  });

  test('an old function that outlives the deletion gets another pass, also if a run dies', async () => {
    const { today, other: old, name } = await open(oldFunctions);
    for (const id of ['first', 'second']) {
      await old.call('add', { messages: [{ queue: 'q', id }] });
      failNext(today.context.cache.recovery, 'deleteOldKeys');
      await expect(today.run('recovery')).rejects.toThrow();
      await today.run('recovery');
      await today.run('recovery');
      expect([await today.pullIds(), await keysUnder(`${name}:v1`)]).toEqual([[id], []]);
    }
  });

  test('a release that is rolled back to rebuilds its own index', async () => {
    const { today, other: old } = await open(oldFunctions);
    await old.call('add', { messages: [{ queue: 'q', id: 'before' }] });
    await old.run('recovery');
    await today.run('recovery');
    await today.add({ id: 'after' });
    expect((await old.call('pull', { queue: 'q', amount: 9 })).messages).toHaveLength(2);
  });
});
