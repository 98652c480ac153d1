import { expect, test } from 'vitest';
import { LIMITS } from '#contract';
import { numbered, onEachStack, openService } from '../support/service.ts';

onEachStack((openStack) => {
  async function open() {
    const service = await openStack();
    /** Every page of a listing. `between` runs after each. */
    async function pages(name: string, request, between = (_items): unknown => undefined) {
      const all = [];
      let cursor = null;
      do {
        const reply = await service.call(`list-${name}`, { ...request, cursor });
        all.push(reply[name]);
        await between(reply[name]);
        cursor = reply.cursor;
      } while (cursor !== null);
      return all;
    }
    const idPages = async (request = {}, between?) =>
      (await pages('messages', { queue: 'q', ...request }, between)).map((page) =>
        page.map(({ id }) => id),
      );
    return { ...service, pages, idPages };
  }

  test('list-queues pages by name, through all queues or those of one prefix', async () => {
    const { add, pages } = await open();
    const names = ['::x', 'a', 'a-b', 'a:', 'a:::c', 'a::b', 'a::\u{1F600}', 'b::a'];
    await add(...names.toReversed().map((queue) => ({ queue, id: 'm' })));
    const listed = async (queue_prefix?) =>
      (await pages('queues', { queue_prefix, limit: 2 })).map((page) =>
        page.map(({ queue }) => queue),
      );
    expect((await listed()).flat()).toEqual(names);
    expect(await pages('queues', { queue: 'a::b' })).toMatchObject([[{ queue: 'a::b', ready: 1 }]]);
    expect(await pages('queues', { queue: 'none' })).toEqual([[]]);
    expect(await listed('a')).toEqual([
      ['a', 'a:::c'],
      ['a::b', 'a::\u{1F600}'],
    ]);
    expect(await Promise.all(['a:', '::', 'none'].map(listed))).toEqual([
      [['a:']],
      [['::x']],
      [[]],
    ]);
  });

  test('both listings show a lock or lease that has ended as ready, and take neither back', async () => {
    const { add, pullOne, advance, call, idPages, ack } = await open();
    await add({ id: 'timed out', score: 1 }, { id: 'leased', score: 2 }, { id: 'ready', score: 3 });
    await add({ id: 'unlocked', delay_ms: 10 }, { id: 'locked', delay_ms: 11 });
    const late = await pullOne({ ack_deadline_ms: 10 });
    await pullOne({ ack_deadline_ms: 11 });
    await call('edit-queue', { queue_prefix: 'q', configuration: { paused: true } });
    advance(10);
    expect((await call('list-queues')).queues).toEqual([
      {
        queue: 'q',
        ready: 3,
        leased: 1,
        locked: 1,
        paused: true,
        parked: 0,
        held_by: 'paused',
        held_until_ms: null,
        last_pull_at_ms: 1_800_000_000_000,
      },
    ]);
    const inState = async (state) => (await idPages({ state, limit: 1 })).flat();
    expect(await Promise.all(['ready', 'leased', 'locked', null].map(inState))).toEqual([
      ['ready', 'timed out', 'unlocked'],
      ['leased'],
      ['locked'],
      ['ready', 'timed out', 'leased', 'unlocked', 'locked'],
    ]);
    expect((await ack(late)).success).toBe(true);
  });

  test('list-messages returns what get-by-id does, and neither listing has what has expired', async () => {
    const { add, call, get, advance } = await open();
    await add(...numbered(1100, () => ({ score: 1, ttl_minutes: 1 })), {
      id: 'live',
      payload: { a: 1 },
    });
    advance(60_000);
    expect((await call('list-queues')).queues).toMatchObject([{ ready: 1, locked: 0 }]);
    expect(await call('list-messages', { queue: 'q', limit: 1 })).toEqual({
      messages: [await get('live')],
      cursor: null,
    });
  });

  test('paging through equal scores misses none, although each page is removed', async () => {
    const { add, call, idPages } = await open();
    await add(...numbered(9, () => ({ score: 0.1 })));
    const remove = (page) => call('remove', { queue: 'q', ids: page.map(({ id }) => id) });
    expect(await idPages({ limit: 3 }, remove)).toEqual([
      ['m0', 'm1', 'm2'],
      ['m3', 'm4', 'm5'],
      ['m6', 'm7', 'm8'],
    ]);
  });

  test('a page holds fewer messages rather than more bytes', async () => {
    const { add, pages } = await open();
    for (const half of 'ab')
      await add(...numbered(10, (n) => ({ id: half + n, string_payload: 'x'.repeat(250_000) })));
    const all = await pages('messages', { queue: 'q' });
    expect(JSON.stringify(all[0]).length).toBeLessThan(LIMITS.bodyBytes);
    expect(all.flat()).toHaveLength(20);
  });

  test('a cursor from elsewhere is a 400', async () => {
    const { add, call, post } = await open();
    await add({ id: 'a' }, { id: 'a', queue: 'r' });
    const { cursor } = await call('list-queues', { limit: 1 });
    for (const [name, request] of [
      ['list-messages', { queue: 'q', cursor }],
      ['list-queues', { cursor: 'x' }],
    ]) {
      expect((await post(name, request)).reply.error).toMatchObject({
        code: 'invalid_argument',
        field: 'cursor',
      });
    }
  });

  test('purge stops at its limit', async () => {
    const { add, call } = await open();
    await add(...numbered(3));
    const purge = () => call('purge', { queue: 'q', limit: 2 });
    expect([await purge(), await purge()]).toEqual([
      { removed: 2, done: false },
      { removed: 1, done: true },
    ]);
  });

  test('purge empties one queue in every state, even just after the loss of the cache', async () => {
    const { add, pullOne, call, count, loseCache, keepHouse } = await open();
    await add(...numbered(3, (n) => ({ delay_ms: n })), { id: 'a', queue: 'q::other' });
    await pullOne();
    expect(await call('purge', { queue: 'q' })).toEqual({ removed: 3, done: true });
    await add({ id: 'a' });
    await loseCache();
    expect(await call('purge', { queue: 'q' })).toEqual({ removed: 1, done: true });
    await keepHouse();
    expect([await count(), await count('')]).toEqual([0, 1]);
  });
});

test('purge does a bounded part at a time', async () => {
  const { add, call } = await openService();
  await add(...numbered(LIMITS.bulkItems));
  await add({ id: 'more' });
  expect(await call('purge', { queue: 'q' })).toEqual({ removed: LIMITS.bulkItems, done: false });
  expect(await call('purge', { queue: 'q' })).toEqual({ removed: 1, done: true });
});
