import { expect, test } from 'vitest';
import { runTask } from '#core';
import { failNext, justAfter } from '../support/faults.ts';
import { claimOf, LEASE_LOST, numbered, onEachStack, openService } from '../support/service.ts';

const key = { queue: 'q', id: 'a' };

onEachStack((open) => {
  test('after the loss of the cache, every message returns as it was settled', async () => {
    const { add, pull, call, get, advance, loseCache, run, health, count } = await open();
    const messages = numbered(12, (n) => ({
      queue: `q${n % 3}`,
      score: n + 0.1,
      ttl_minutes: n,
      description: `d${n}`,
    }));
    await add(...messages);
    for (const [queue, name] of [
      ['q0', 'ack-batch'],
      ['q1', 'nack-batch'],
    ]) {
      const settles = (await pull({ queue })).map((each, n) => ({
        ...claimOf(each),
        score: 50 - n,
        lock_ms: n * 1000,
        breakpoint: `b${n}`,
      }));
      await call(name, { messages: settles });
    }
    advance(1000);
    const everything = () => Promise.all(messages.map(({ id, queue }) => get(id, queue)));
    const before = await everything();

    await loseCache();
    expect((await health()).reply).toMatchObject({ status: 'ok', recovering: true });
    expect(await run('recovery')).toEqual({ handled: 12, failed: 0, done: true });
    expect((await health()).reply.recovering).toBe(false);
    expect([await count(''), await everything()]).toEqual([12, before]);
    expect(await pull({ queue: 'q0' })).toMatchObject([{ score: 49 }, { score: 50 }]);
  });

  test('a lease is forgotten with the cache, and its receipt refused', async () => {
    const { add, pullOne, ack, loseCache } = await open();
    await add(key);
    const delivery = await pullOne();
    await loseCache();
    expect(await ack(delivery)).toMatchObject(LEASE_LOST);
    expect(await pullOne()).toMatchObject({ ...key, attempt: 1 });
  });

  test('requests alone rebuild the cache, a page each', async () => {
    const { add, loseCache, count, call, now, health } = await open();
    await add(...numbered(2100));
    await loseCache();
    expect(await call('pull', { queue: 'other' })).toEqual({
      messages: [],
      next_due_at_ms: now(),
      now_ms: now(),
    });
    // On DynamoDB the recovery task's checkpoint is in the same table, and may take a place in a page.
    expect([await count(), await count()]).toEqual([expect.toBeOneOf([1999, 2000]), 2100]);
    expect((await health()).reply.recovering).toBe(false);
  });

  test('with the cache empty and storage down, no answer is empty', async () => {
    const { add, loseCache, post, context } = await open();
    await add(key);
    await loseCache();
    failNext(context.storage, 'scan');
    expect((await post('pull', { queue: 'q' })).status).toBe(503);
    failNext(context.storage, 'ping');
    expect((await post('pull', { queue: 'q' })).status).toBe(503);
  });

  test('the consistency scan repairs what crashes left', async () => {
    const { add, post, pullOne, context, run, loseCache, get, count, advance } = await open();
    await add({ id: 'unsaved', score: 1 }, { id: 'unstored' });
    failNext(context.storage, 'saveStates');
    await post('ack', { ...claimOf(await pullOne()), breakpoint: 'b' });
    failNext(context.cache.entries, 'index');
    await post('add', { messages: [{ queue: 'other', id: 'unindexed' }] });
    await context.storage.delete([{ queue: 'q', id: 'unstored' }]);
    advance(60_000);

    // The settle is saved too, but does not count: it might have been on its way.
    expect(await run('recovery')).toEqual({ handled: 2, failed: 0, done: true });
    expect([await count(), await count('other')]).toEqual([1, 1]);
    await loseCache();
    expect((await get('unsaved')).breakpoint).toBe('b');
  });
});

test('a cache that is lost again during recovery starts over', async () => {
  const { add, context, run, count } = await openService();
  await add(...numbered(2500));
  context.cache.clear();
  justAfter(context.cache.recovery, 'finishRebuildStep', async () =>
    justAfter(context.storage, 'scan', async () => context.cache.clear()),
  );
  await run('recovery');
  expect(await count()).toBe(2500);
});

test('a rebuild that runs out of time goes on from its cursor', async () => {
  const { add, context, run } = await openService();
  await add(...numbered(2500));
  context.cache.clear();
  let pages = 0;
  expect(await runTask(context, 'recovery', () => pages++ < 2)).toEqual({
    handled: 2000,
    failed: 0,
    done: false,
  });
  expect(await run('recovery')).toEqual({ handled: 500, failed: 0, done: true });
});

test('the consistency scan reaches every entry of every queue, however many it drops on the way', async () => {
  const { add, context, run, count } = await openService();
  const messages = numbered(700, (n) => ({ queue: `q${n % 3}` }));
  await add(...messages);
  await context.storage.delete(messages.filter((_, n) => n % 7 > 0));
  expect(await run('recovery')).toMatchObject({ handled: 600 });
  expect(await count('')).toBe(100);
});
