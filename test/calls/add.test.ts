import { expect, test } from 'vitest';
import { AWKWARD_NAMES, AWKWARD_TEXT } from '../support/records.ts';
import { added, LEASE_LOST, numbered, onEachStack, START_MS } from '../support/service.ts';

onEachStack((open) => {
  test('an empty list adds nothing', async () => {
    expect(await (await open()).add()).toEqual(added(0, 0));
  });

  test('the same id twice acts as two adds in order', async () => {
    const { add, get } = await open();
    const first = { id: 'a', score: 1, description: 'd1', string_payload: 's1', ttl_minutes: 1 };
    expect(await add(first, { id: 'a', score: 2, description: 'd2', delay_ms: 9 })).toEqual(
      added(1, 1),
    );
    expect(await get('a')).toMatchObject({
      score: 1,
      state: 'ready',
      description: 'd2',
      string_payload: 's1',
      expires_at_ms: START_MS + 60_000,
    });
  });

  test('a delay locks, and is the score unless one is given', async () => {
    const { add, get, pull, advance } = await open();
    await add({ id: 'a', delay_ms: 500 }, { id: 'b', delay_ms: 500, score: 3 });
    expect(await get('a')).toMatchObject({ state: 'locked', due_at_ms: START_MS + 500 });
    advance(499);
    expect(await pull()).toEqual([]);
    advance(1);
    expect(await pull()).toMatchObject([
      { id: 'b', score: 3 },
      { id: 'a', score: START_MS + 500 },
    ]);
  });

  test('an expired message is absent, swept or not', async () => {
    const { add, get, pullIds, advance } = await open();
    await add({ id: 'a', ttl_minutes: 0.01 }, { id: 'b', ttl_minutes: 0.01, timeless: true });
    advance(599);
    expect(await get('a')).not.toBeNull();
    advance(1);
    expect([await get('a'), await pullIds()]).toEqual([null, ['b']]);
  });

  test('adding an expired id starts a new message, and ends the old lease', async () => {
    const { add, pullOne, ack, advance, count } = await open();
    await add({ id: 'a', ttl_minutes: 1, description: 'old', breakpoint: 'old' });
    const old = await pullOne();
    advance(60_000);
    expect(await add({ id: 'a', score: 4 })).toEqual(added(1, 0));
    expect(await ack(old, { remove_message: true })).toMatchObject(LEASE_LOST);
    expect(await pullOne()).toMatchObject({
      description: '',
      breakpoint: '',
      score: 4,
      attempt: 1,
    });
    expect(await count()).toBe(1);
  });

  test('adding again sets the expiry anew, sooner or later', async () => {
    const { add, advance, keepHouse, pullIds, count } = await open();
    await add({ id: 'a', ttl_minutes: 1 }, { id: 'b' });
    await add({ id: 'a', timeless: true }, { id: 'b', ttl_minutes: 1 });
    advance(60_000);
    await keepHouse();
    expect([await count(), await pullIds()]).toEqual([1, ['a']]);
  });

  test('text comes back exactly, whatever it looks like', async () => {
    const { add, pull, ack, get } = await open();
    const map = JSON.parse(
      `{"__proto__": "p", "$set": "s", "a.b": "", "camelCase": ${JSON.stringify(AWKWARD_TEXT)}}`,
    );
    const content = {
      payload: { map, nothing: null },
      metadata: map,
      string_payload: AWKWARD_TEXT,
      description: AWKWARD_TEXT,
    };
    await add(...AWKWARD_NAMES.map((name) => ({ id: name, queue: name, ...content })));
    for (const name of AWKWARD_NAMES) {
      const [message] = await pull({ queue: name });
      expect(JSON.stringify(Object.keys(content).map((field) => message[field]))).toBe(
        JSON.stringify(Object.values(content)),
      );
      await ack(message, { breakpoint: AWKWARD_TEXT });
      expect(await get(name, name)).toMatchObject({
        id: name,
        queue: name,
        breakpoint: AWKWARD_TEXT,
      });
    }
  });

  test('100 adds of one id at once all succeed, and one creates it', async () => {
    const { add, count } = await open();
    const replies = await Promise.all(
      numbered(100).map(({ id }) => add({ id: 'a', description: id })),
    );
    expect(replies.filter(({ created_count }) => created_count === 1)).toHaveLength(1);
    expect(await count()).toBe(1);
  });

  test('adds and removes more than one batch, counting each message once', async () => {
    const { add, call, count } = await open();
    const messages = numbered(1200);
    await add({ id: 'm0', queue: 'other' });
    expect(await add(...messages)).toEqual(added(1200, 0));
    expect([await count(), await count('')]).toEqual([1200, 1201]);
    const ids = ['m0', 'missing', ...messages.map(({ id }) => id)];
    expect(await call('remove', { queue: 'q', ids })).toEqual({
      cache_removed: 1200,
      storage_removed: 1200,
    });
    expect(await call('count')).toEqual({ count: 1 });
  });
});
