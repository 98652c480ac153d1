/** What a request means when it leaves a field out, or gives 0. */
import { expect, test } from 'vitest';
import { justBefore } from '../support/faults.ts';
import { added, numbered, onEachStack, START_MS } from '../support/service.ts';

onEachStack((open) => {
  test('a score of 0 is 0, in an add, a bound and an ack', async () => {
    const { add, pull, pullIds, ack } = await open();
    await add({ id: 'two', score: 2 }, { id: 'zero', score: 0 }, { id: 'none', score: null });
    const pulled = await pull({ max_score: 0 });
    expect(pulled).toMatchObject([{ id: 'zero', score: 0 }]);
    await ack(pulled[0], { score: 0 });
    expect(await pullIds()).toEqual(['zero', 'two', 'none']);
  });

  test.each([{}, { delay_ms: 5 }, { schedule: { every_ms: 10 } }])(
    'one add with %j runs in the order given, also after the loss of the cache',
    async (fields) => {
      const { add, pullIds, advance, loseCache } = await open();
      const messages = numbered(150, (n) => ({ id: `${1000 - n}`, ...fields }));
      await add(...messages);
      await loseCache();
      advance(10);
      expect(await pullIds({ amount: 150 })).toEqual(messages.map(({ id }) => id));
    },
  );

  test('an add that gives no TTL keeps the expiry, and timeless clears it', async () => {
    const { add, get, advance } = await open();
    await add({ id: 'a', ttl_minutes: 1 });
    advance(5);
    await add({ id: 'a', description: 'new' });
    expect(await get('a')).toMatchObject({
      expires_at_ms: START_MS + 60_000,
      created_at_ms: START_MS,
    });
    await add({ id: 'a', timeless: true });
    expect((await get('a')).expires_at_ms).toBeNull();
  });

  test('an add says which of its fields the message did not take', async () => {
    const { add } = await open();
    await add({ id: 'a', breakpoint: 'first', score: 1 });
    expect(await add({ id: 'a', breakpoint: 'first', score: 1 })).toEqual(added(0, 1));
    expect(
      await add({ id: 'a', breakpoint: 'other', score: 2, delay_ms: 5 }, { id: 'b', score: 2 }),
    ).toEqual({
      ...added(1, 1),
      kept: { breakpoint: 1, score: 1, delay_ms: 1 },
    });
    expect(await add({ id: 'a', score: 2, reschedule: true })).toEqual(added(0, 1));
  });

  test('0 is refused for a setting that is set, and what get-queue shows can be sent back', async () => {
    const { call, post } = await open();
    await call('edit-queue', { queue: 'q', configuration: { max_attempts: 3 } });
    const { reply } = await post('edit-queue', {
      queue: 'q',
      configuration: { max_attempts: 0, paused: true },
    });
    expect(reply.error).toMatchObject({
      field: 'configuration.max_attempts',
      message: expect.stringMatching(/-1 to clear.*paused/),
    });
    const shown = await call('get-queue', { queue: 'q' });
    expect(shown.configuration).toMatchObject({ max_attempts: 3, paused: false });
    await call('edit-queue', shown);
    expect(await call('get-queue', { queue: 'q' })).toEqual(shown);
  });

  test('a remove as of a time spares what was created later, even while it runs', async () => {
    const { add, call, advance, pullIds, context } = await open();
    await add({ id: 'old' }, { id: 'again' });
    advance(1);
    await add({ id: 'new' }, { id: 'old' });
    justBefore(context.cache.entries, 'markForRemoval', async () => {
      await call('remove', { queue: 'q', ids: ['again'] });
      await add({ id: 'again' });
    });
    const ids = ['old', 'new', 'again', 'absent'];
    expect(await call('remove', { queue: 'q', ids, as_of_ms: START_MS })).toEqual({
      cache_removed: 1,
      storage_removed: 1,
      spared: 2,
    });
    expect((await pullIds()).sort()).toEqual(['again', 'new']);
  });
});
