import { describe, expect, test } from 'vitest';
import { REMOVAL_GRACE_MS } from '#core';
import { CACHE, STORAGE } from '../support/engines.ts';
import { failNext, loseNextReply } from '../support/faults.ts';
import { claimOf, NOT_FOUND, onEachStack, openService } from '../support/service.ts';

const STEPS = {
  remove: [
    ['entries', 'markForRemoval'],
    ['storage', 'delete'],
    ['entries', 'drop'],
  ],
  ack: [
    ['leases', 'settle'],
    ['storage', 'deleteUnchanged'],
    ['entries', 'drop'],
  ],
};

const INTERRUPTIONS = Object.entries(STEPS).flatMap(([name, steps]) =>
  steps.flatMap(([engine, method]) =>
    [failNext, loseNextReply].map((fault) => ({ name, engine, method, fault, how: fault.name })),
  ),
);

onEachStack((open) => {
  test('removes in any state, and a late settle brings nothing back', async () => {
    const { add, pullOne, call, ack, keepHouse, get } = await open();
    await add({ id: 'leased', score: 1 }, { id: 'ready' }, { id: 'locked', delay_ms: 9 });
    const delivery = await pullOne();
    expect(await call('remove', { queue: 'q', ids: ['leased', 'ready', 'locked'] })).toEqual({
      cache_removed: 3,
      storage_removed: 3,
    });
    expect(await ack(delivery)).toMatchObject(NOT_FOUND);
    await keepHouse();
    expect(await get('leased')).toBeNull();
  });

  test.each(INTERRUPTIONS)(
    'after $how at $method of $name, every view agrees, and a repeat finishes the job',
    async ({ name, engine, method, fault }) => {
      const { add, pullOne, post, get, count, pull, advance, context } = await open();
      await add({ id: 'a' });
      const delivery = await pullOne({ ack_deadline_ms: 1 });
      const request =
        name === 'ack'
          ? { ...claimOf(delivery), remove_message: true }
          : { queue: 'q', ids: ['a'] };
      fault(context.cache[engine] ?? context[engine], method);
      expect((await post(name, request)).status).toBe(503);

      advance(1);
      const counted = await count();
      const found = Number((await get('a')) !== null);
      const pulled = await pull();
      expect([found, pulled.length]).toEqual([counted, counted]);
      await post(name, name === 'ack' ? { ...request, ...pulled.map(claimOf)[0] } : request);
      expect(await context.storage.readRecords([delivery])).toEqual([undefined]);
      expect(await context.cache.entries.read([delivery])).toEqual([undefined]);
    },
  );

  test('the sweep finishes a removal that nobody repeats', async () => {
    const { add, post, advance, run, context } = await open();
    await add({ id: 'a' });
    failNext(context.storage, 'delete');
    await post('remove', { queue: 'q', ids: ['a'] });
    advance(REMOVAL_GRACE_MS);
    expect(await run('ttl')).toMatchObject({ handled: 1 });
    expect(await context.storage.readRecords([{ queue: 'q', id: 'a' }])).toEqual([undefined]);
  });
});

describe.each([
  [CACHE.memory, STORAGE.memory, true],
  [CACHE.memory, STORAGE.sqlite, true],
  [CACHE.memory, STORAGE.dynalite, false],
  [CACHE.redis, STORAGE.memory, false],
])('on $0.name + $1.name', (cache, storage, success) => {
  test.skipIf(!cache.isAvailable)(
    'flush empties only engines that are both in this process',
    async () => {
      const { add, call, count } = await openService(cache, storage);
      await add({ id: 'a' });
      await call('edit-queue', { queue: 'q', configuration: { max_elements: 3 } });
      expect(await call('flush')).toEqual({ success });
      expect(await count()).toBe(success ? 0 : 1);
      expect((await call('get-queue', { queue: 'q' })).configuration).toMatchObject({
        max_elements: success ? 0 : 3,
      });
    },
  );
});
