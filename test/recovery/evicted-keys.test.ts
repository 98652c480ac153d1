/** Redis drops some of our keys, and keeps the others. */
import { describe, expect, test } from 'vitest';
import { servers } from '../support/engines.ts';
import { failNext } from '../support/faults.ts';
import { onOwnRedis } from '../support/own-redis.ts';
import { numbered, onEachStack } from '../support/service.ts';

const KEYS = [
  'entries:q::a',
  'order:q::a',
  'retention:q::a',
  'turns:q',
  'agenda',
  'names',
  'shard',
];

describe.skipIf(!servers.redis)('redis', () => {
  test.each(
    KEYS.flatMap((key) => [
      [key, 0],
      [key, 1],
    ]),
  )('heals without %s, after %i more adds', async (key, more) => {
    const { add, redis, run, advance, call, pullIds, count, health } = await onOwnRedis();
    const queue = 'q::a';
    await add(
      { queue, id: 'ready' },
      { queue, id: 'locked', delay_ms: 5 },
      { queue, id: 'expiring', ttl_minutes: 1 },
    );
    await redis('DEL', `{p:v3:0/1}:${key}`);
    await add(...numbered(more, () => ({ queue })));
    advance(60_000);
    for (const task of ['recovery', 'recovery', 'ttl']) await run(task);

    expect((await health()).reply.recovering).toBe(false);
    expect([await count(queue), await count('')]).toEqual([2 + more, 2 + more]);
    expect((await call('list-queues', {})).queues).toMatchObject([{ queue, ready: 2 + more }]);
    expect(await pullIds({ queue: null, queue_prefix: 'q' })).toHaveLength(2 + more);
    expect(await run('recovery')).toEqual({ handled: 0, failed: 0, done: true });
  });

  test('lost names start a recheck although other queues have been named since', async () => {
    const { add, redis, run, call } = await onOwnRedis();
    await add({ queue: 'q::lost', id: 'a' });
    await redis('DEL', '{p:v3:0/1}:names');
    await add(...numbered(90, (n) => ({ queue: `q::${n}` })));
    await run('recovery');
    expect((await call('list-queues', {})).queues).toHaveLength(91);
  });

  test('lost names start a recheck although their count was lost before them', async () => {
    const { add, redis, run, call, count } = await onOwnRedis();
    await add({ id: 'a' });
    await redis('DEL', '{p:v3:0/1}:shard');
    await count();
    await redis('DEL', '{p:v3:0/1}:names');
    await run('recovery');
    expect((await call('list-queues', {})).queues).toHaveLength(1);
  });

  test('the gauges come right after a queue that lost a key seemed empty', async () => {
    const { add, redis, call, run, context } = await onOwnRedis();
    await add({ id: 'a' }, { id: 'b' }, { queue: 'q::other', id: 'c' });
    await redis('DEL', '{p:v3:0/1}:retention:q');
    failNext(context.cache.recovery, 'nextRebuildStep');
    await add({ id: 'a', ttl_minutes: 1 });
    await call('remove', { queue: 'q', ids: ['a'] });
    await run('recovery');
    expect(await context.cache.stats.readStats(false)).toContainEqual(
      expect.objectContaining({ prefix: 'q', ready: 2, leased: 0, locked: 0 }),
    );
  });

  test.each(['entries:q', 'order:q'])(
    'a pull that misses %s has it rebuilt, without the housekeeper',
    async (key) => {
      const { add, redis, pullIds } = await onOwnRedis();
      await add({ id: 'a' });
      await redis('DEL', `{p:v3:0/1}:${key}`);
      await expect.poll(pullIds).toEqual(['a']);
    },
  );

  test('a key that is lost during a recheck gets another', async () => {
    const { add, redis, run, context, pullIds } = await onOwnRedis();
    await add({ id: 'a' });
    const { recovery } = context.cache;
    await recovery.recheck({ evenIfUnderWay: true });
    const { finishRebuildStep } = recovery;
    recovery.finishRebuildStep = async (...step) => {
      recovery.finishRebuildStep = finishRebuildStep;
      await redis('DEL', '{p:v3:0/1}:order:q');
      return finishRebuildStep(...step);
    };
    expect(await run('recovery')).toMatchObject({ handled: 1, done: true });
    expect(await pullIds()).toEqual(['a']);
  });

  test('a queue that has outlasted its summary leaves the agenda and the turns', async () => {
    const { add, redis, run, call, context, advance } = await onOwnRedis();
    await add({ id: 'a', ttl_minutes: 1 });
    await context.storage.delete([{ queue: 'q', id: 'a' }]);
    await redis('DEL', '{p:v3:0/1}:shard');
    await run('recovery');
    advance(60_000);
    expect(await run('ttl')).toMatchObject({ done: true });
    expect((await call('pull', { queue_prefix: 'q' })).next_due_at_ms).toBeNull();
    expect(await redis('EXISTS', '{p:v3:0/1}:turns:q')).toBe(0);
  });

  test('a policy that evicts is warned of, and all is delivered once there is room', async () => {
    const { post, redis, health, run, advance, count, pull } = await onOwnRedis();
    expect((await health()).reply.warnings).toEqual([]);
    const used = Number(/used_memory:(\d+)/.exec(await redis('INFO', 'memory'))[1]);
    await redis('CONFIG', 'SET', 'maxmemory-policy', 'allkeys-lru', 'maxmemory', used + 1_000_000);
    let accepted = 0;
    for (let batch = 0; batch < 40; batch++) {
      const { reply } = await post('add', {
        messages: numbered(100, (n) => ({ queue: `q::${batch % 8}`, id: `${batch} ${n}` })),
      });
      accepted += reply.created_count ?? 0;
    }
    expect(await redis('INFO', 'stats')).not.toContain('evicted_keys:0');
    await redis('CONFIG', 'SET', 'maxmemory', 0);
    expect((await health()).reply).toMatchObject({
      status: 'ok',
      warnings: [expect.stringContaining('allkeys-lru')],
    });

    advance(60_000);
    for (let round = 0; round < 3; round++) await run('recovery');
    expect(await count('')).toBe(accepted);
    const pulls = numbered(5).map(() => pull({ queue: null, queue_prefix: 'q', amount: 1000 }));
    expect((await Promise.all(pulls)).flat()).toHaveLength(accepted);
  });

  test('health is well when Redis will not tell its policy', async () => {
    const { redis, health } = await onOwnRedis();
    await redis('ACL', 'SETUSER', 'default', '-info');
    expect((await health()).reply).toMatchObject({ status: 'ok', warnings: [] });
  });
});

onEachStack((open) => {
  test('health has no warning by default', async () => {
    expect((await (await open()).health()).reply.warnings).toEqual([]);
  });
});
