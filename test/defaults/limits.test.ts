/** Limits hold with nothing else set, through removals and the loss of the cache. */
import { expect, test } from 'vitest';
import {
  claimOf,
  NOT_FOUND,
  numbered,
  onEachStack,
  openService,
  START_MS,
} from '../support/service.ts';

const HOUR = 3_600_000;

test.each([
  ['rate', 1, 1000],
  ['rate', 7, 1000],
  ['rate', 20, 5000],
  ['shared_rate', 20, 5000],
  ['rate', 39, 1000],
  ['rate', 500, 1000],
])(
  'a %s_limit of %i in %i ms is never passed, and a backlog uses 90%% of it',
  async (kind, limit, windowMs) => {
    const { add, call, advance, now } = await openService();
    const configuration = { [`${kind}_limit`]: limit, [`${kind}_window_ms`]: windowMs };
    await call('edit-queue', { queue_prefix: 'q', configuration });
    await add(...numbered(4 * limit + 1));
    const times = [];
    while (now() < START_MS + 4 * windowMs) {
      const reply = await call('pull', { queue: 'q', amount: 1000, ack_deadline_ms: HOUR });
      times.push(...reply.messages.map(now));
      // Each pull is a little late, as a real one is.
      advance(reply.next_due_at_ms - now() + 3);
    }
    const spans = times.slice(limit).map((atMs, index) => atMs - times[index]);
    expect(Math.min(...spans)).toBeGreaterThan(windowMs);
    expect(times.length).toBeGreaterThanOrEqual(0.9 * 4 * limit);
    expect(times.filter((atMs) => atMs === START_MS)).toHaveLength(
      Math.max(1, Math.floor(limit / 10)),
    );
  },
);

onEachStack((open) => {
  const ENDS = {
    remove: ({ call }) => call('remove', { queue: 'q', ids: ['a'] }),
    purge: ({ call }) => call('purge', { queue: 'q' }),
    expiry: ({ advance }) => advance(600),
    async eviction({ call, add, run }) {
      await add({ id: 'other' });
      await call('edit-queue', { queue: 'q', configuration: { max_elements: 1 } });
      await run('max-elements');
      await call('remove', { queue: 'q', ids: ['other'] });
    },
  };

  async function orphaned(end: string, configuration = {}) {
    const service = await open();
    await service.call('edit-queue', { queue_prefix: 'q', configuration });
    await service.add({ id: 'a', ttl_minutes: 0.01 });
    const delivery = await service.pullOne({ ack_deadline_ms: 5000 });
    await ENDS[end](service);
    return { ...service, delivery };
  }

  test.each(Object.keys(ENDS))(
    'after its %s, a leased id is taken until its worker settles',
    async (end) => {
      const { add, call, delivery, pullIds, ack, get } = await orphaned(end);
      expect((await call('extend', { messages: [claimOf(delivery)] })).results[0].success).toBe(
        false,
      );
      await add({ id: 'a', description: 'new' }, { id: 'b' });
      expect(await pullIds()).toEqual(['b']);
      expect(await get('a')).toMatchObject({ state: 'locked', due_at_ms: START_MS + 5000 });
      expect((await ack(delivery, { verdict: 'done' })).success).toBe(false);
      expect(await pullIds()).toEqual(['a']);
    },
  );

  test.each([
    [{}, ['a']],
    [{ max_in_flight: 5 }, []],
  ])(
    'with %j, the id of a worker that sends no receipts is free for %j',
    async (configuration, ids) => {
      const { add, call, pull, pullIds, ack } = await open();
      await call('edit-queue', { queue: 'q', configuration });
      await add({ id: 'a' });
      await pull();
      await ack({ id: 'a' });
      await pull();
      await call('remove', { queue: 'q', ids: ['a'] });
      await add({ id: 'a' });
      expect(await pullIds()).toEqual(ids);
    },
  );

  test.each([
    [{ max_in_flight: 1 }, 'q'],
    [{ shared_max_in_flight: 1 }, 'q::other'],
  ])('under %j a removed message keeps its place until its lease ends', async (limit, queue) => {
    const { add, call, pullIds, advance, count } = await orphaned('remove', limit);
    expect(await count()).toBe(0);
    await add({ queue, id: 'b' });
    const byPrefix = { queue: null, queue_prefix: 'q' };
    expect(await call('pull', byPrefix)).toMatchObject({
      messages: [],
      next_due_at_ms: START_MS + 5000,
    });
    advance(4999);
    expect(await pullIds({ queue })).toEqual([]);
    advance(1);
    expect(await pullIds(byPrefix)).toEqual(['b']);
  });

  test.each([
    ['a release', (delivery) => ['release', { messages: [claimOf(delivery)] }]],
    [
      'a pull that carries the settle',
      (delivery) => ['pull', { queue: 'q', max_score: 0, acks: [claimOf(delivery)] }],
    ],
    ['a remove that revokes', () => ['remove', { queue: 'q', ids: ['a'], revoke: true }]],
  ])('%s frees that place', async (_, requestOf) => {
    const { add, call, pullIds, delivery, ack } = await orphaned('remove', { max_in_flight: 1 });
    await add({ id: 'b' });
    expect(await ack({ ...delivery, receipt: 'wrong' })).toMatchObject(NOT_FOUND);
    expect(await pullIds()).toEqual([]);
    await call(...requestOf(delivery));
    expect(await pullIds()).toEqual(['b']);
  });

  test.each([
    ['nack', 'lock_queue_ms', { queue: 'q' }],
    ['ack', 'lock_prefix_ms', { queue_prefix: 'q' }],
    ['release', 'lock_prefix_ms', { queue_prefix: 'q' }],
  ])("a %s's long %s outlasts the cache, until it is lifted", async (name, field, scope) => {
    const { add, pull, call, pullIds, loseCache, advance, keepHouse } = await open();
    await add(...numbered(3));
    for (const [index, delivery] of (await pull({ amount: 2 })).entries()) {
      const item = { ...claimOf(delivery), [field]: (3 - index) * HOUR };
      await call(name, name === 'release' ? { messages: [item] } : item);
    }
    advance(3 * HOUR - 1);
    await keepHouse();
    await loseCache();
    expect(await pullIds()).toEqual([]);
    expect((await call('export', { part: 'settings' })).settings).toEqual([
      { ...scope, configuration: {}, locked_until_ms: START_MS + 3 * HOUR },
    ]);
    expect(await call('unlock-queue', scope)).toEqual({ success: true });
    await loseCache();
    expect(await pullIds()).toHaveLength(3);
  });
});
