import { expect, test } from 'vitest';
import { onEachStack, START_MS } from '../support/service.ts';

onEachStack((open) => {
  async function importing() {
    const service = await open();
    const take = (messages, bookmark?) =>
      service.call('import', {
        messages: messages.map((each) => ({ queue: 'q', ...each })),
        bookmark,
      });
    return { ...service, take };
  }

  test('a message comes with its history, which survives the loss of the cache', async () => {
    const { take, loseCache, advance, pullIds, pullOne, nack, get } = await importing();
    const diagnostics = { acks: 9e12, nacks: 4, consecutive_acks: 0, consecutive_nacks: 2 };
    const kept = { id: 'a', score: 7, breakpoint: 'b', payload: { n: 1 }, diagnostics };
    await take([{ ...kept, locked_until_ms: START_MS + 50, expires_at_ms: START_MS + 900 }]);
    await loseCache();
    advance(49);
    expect(await pullIds()).toEqual([]);
    advance(1);
    const delivery = await pullOne();
    expect(delivery).toMatchObject({ ...kept, attempt: 3, expires_at_ms: START_MS + 900 });
    await nack(delivery);
    expect((await get('a')).diagnostics).toEqual({
      ...diagnostics,
      nacks: 5,
      consecutive_nacks: 3,
    });
  });

  test('a lock that has ended holds nothing back, and an expiry that has passed is final', async () => {
    const { take, pullIds, keepHouse, count } = await importing();
    await take([
      { id: 'free', locked_until_ms: START_MS - 1 },
      { id: 'gone', expires_at_ms: START_MS - 1 },
    ]);
    expect(await pullIds()).toEqual(['free']);
    await keepHouse();
    expect(await count()).toBe(1);
  });

  test('a message that exists is left alone, and of two with one id the first counts', async () => {
    const { take, add, pullOne, ack, get } = await importing();
    await add({ id: 'a', description: 'newer', ttl_minutes: 1 });
    const delivery = await pullOne();
    const reply = await take([
      { id: 'a', description: 'older' },
      { id: 'b', score: 1 },
      { id: 'b', score: 2 },
    ]);
    expect(reply).toEqual({ created_count: 1, existing_count: 2, place: null });
    expect(await get('a')).toEqual({ ...delivery, receipt: null });
    expect([(await get('b')).score, (await ack(delivery)).success]).toEqual([1, true]);
  });

  test('a bookmark moves only once the messages are in, and a second try indexes them', async () => {
    const { take, context, pullIds } = await importing();
    await take([], { name: 'source', place: '1' });
    const { index } = context.cache.entries;
    context.cache.entries.index = () => Promise.reject(new Error('lost'));
    await expect(take([{ id: 'a' }], { name: 'source', place: '2' })).rejects.toThrow();
    context.cache.entries.index = index;
    expect((await take([], { name: 'source' })).place).toBe('1');
    expect((await take([{ id: 'a' }], { name: 'source', place: '2' })).existing_count).toBe(1);
    expect([await pullIds(), (await take([], { name: 'source' })).place]).toEqual([['a'], '2']);
  });
});
