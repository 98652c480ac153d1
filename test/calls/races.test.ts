/** Each test stops one request between two of its steps, and lets another through. */
import { expect, test } from 'vitest';
import { REMOVAL_GRACE_MS } from '#core';
import { justAfter, justBefore } from '../support/faults.ts';
import { LEASE_LOST, onEachStack, SUCCESS } from '../support/service.ts';

const key = { queue: 'q', id: 'a' };
const large = (letter: string) => letter.repeat(5000);

onEachStack((open) => {
  const limitTo = (service, max_elements: number) =>
    service.call('edit-queue', { queue: 'q', configuration: { max_elements } });

  test("an add lands between an ack-with-removal's cache step and its storage delete", async () => {
    const { add, pullOne, ack, context, keepHouse, advance } = await open();
    await add({ id: 'a', description: 'old' });
    const delivery = await pullOne();
    justBefore(context.storage, 'deleteUnchanged', () => add({ id: 'a', description: 'new' }));
    expect(await ack(delivery, { remove_message: true })).toEqual({
      ...SUCCESS,
      removal_response: { cache_removed: 0, storage_removed: 0 },
    });
    advance(REMOVAL_GRACE_MS);
    await keepHouse();
    expect(await pullOne()).toMatchObject({ description: 'new', diagnostics: { acks: 1 } });
  });

  test('settings read before a pause land in a cache that was emptied after it', async () => {
    const { add, call, pullIds, context, loseCache, get } = await open();
    const edit = (configuration) => call('edit-queue', { queue: 'q', configuration });
    await add({ id: 'a' });
    await edit({ max_in_flight: 5 });
    const outdated = await context.storage.readSettings([
      { level: 'queue', name: 'q' },
      { level: 'prefix', name: 'q' },
    ]);
    await edit({ paused: true });
    await loseCache();
    context.cache.recovery.nextRebuildStep = async () => 'busy';
    await context.cache.settings.configure(outdated);
    await add({ id: 'b' });
    expect(await pullIds()).toEqual([]);
    expect(await get('b')).toMatchObject({ state: 'ready' });
  });

  test('an add extends a TTL while the sweeper deletes', async () => {
    const { add, pullOne, context, run, advance } = await open();
    await add({ id: 'a', ttl_minutes: 1 });
    advance(59_999);
    // The add has read the clock in time, and reaches storage only once the sweep has marked it.
    let letAddThrough: () => void;
    let sweep: Promise<unknown>;
    justBefore(context.storage, 'put', () => {
      advance(1);
      sweep = run('ttl');
      return new Promise((resolve) => {
        letAddThrough = resolve;
      });
    });
    const adding = add({ id: 'a', ttl_minutes: 5 });
    justBefore(context.storage, 'deleteUnchanged', () => {
      letAddThrough();
      return adding;
    });
    expect([await adding, await sweep]).toMatchObject([{ updated_count: 1 }, { handled: 0 }]);
    expect(await pullOne()).toMatchObject(key);
  });

  test('an add that calls off an eviction leaves the lease standing', async () => {
    const service = await open();
    const { add, pullOne, pullIds, ack, context, run } = service;
    await add({ id: 'a', score: 1, ttl_minutes: 60 }, { id: 'b' });
    const delivery = await pullOne();
    await limitTo(service, 1);
    justBefore(context.storage, 'deleteUnchanged', async () => {
      await limitTo(service, 2);
      await add({ id: 'a' });
    });
    await run('max-elements');
    expect([await pullIds(), await ack(delivery)]).toMatchObject([['b'], SUCCESS]);
  });

  test.each(['new', 'existing'])(
    'a remove overtakes the add of a %s id, and costs no other message its place',
    async (kind) => {
      const service = await open();
      const { add, call, context, keepHouse, count, pullIds } = service;
      await add({ id: 'keep', ttl_minutes: 60 }, ...(kind === 'new' ? [] : [key]));
      justAfter(context.storage, 'put', () => call('remove', { queue: 'q', ids: ['a'] }));
      await add(key);
      expect(await count()).toBe(1);
      await limitTo(service, 1);
      await keepHouse();
      expect(await pullIds()).toEqual(['keep']);
    },
  );

  test('recovery inserts a message removed since it was read', async () => {
    const { add, context, run, count, loseCache } = await open();
    await add(key, { id: 'b' });
    await loseCache();
    justAfter(context.storage, 'scan', async () => {
      await context.storage.delete([key]);
    });
    expect(await run('recovery')).toEqual({ handled: 1, failed: 0, done: true });
    expect(await count()).toBe(1);
  });

  test('a stalled write lands after a cache rollback reused its version', async () => {
    const { add, pullOne, ack, context, loseCache, get } = await open();
    await add(key);
    const first = await pullOne();
    justBefore(context.storage, 'saveStates', async () => {
      await loseCache();
      expect(await ack(await pullOne(), { breakpoint: 'second' })).toMatchObject(SUCCESS);
    });
    expect(await ack(first, { breakpoint: 'first' })).toMatchObject(LEASE_LOST);
    await loseCache();
    expect(await get('a')).toMatchObject({ breakpoint: 'second', diagnostics: { acks: 1 } });
  });

  test('a stalled write lands first after a cache rollback, and ends no lease early', async () => {
    const { add, pullOne, pull, ack, context, loseCache, keepHouse } = await open();
    await add(key);
    const first = await pullOne();
    let second: object;
    justBefore(context.storage, 'saveStates', async () => {
      await loseCache();
      second = await pullOne();
    });
    expect(await ack(first, { breakpoint: 'first' })).toMatchObject(SUCCESS);
    await keepHouse();
    expect(await pull()).toEqual([]);
    expect(await ack(second, { breakpoint: 'second' })).toMatchObject(LEASE_LOST);
    expect(await pullOne()).toMatchObject({ breakpoint: 'first', diagnostics: { acks: 1 } });
  });

  test('a stalled write is overtaken by the next delivery, and still counts', async () => {
    const { add, pullOne, ack, context, get } = await open();
    await add(key);
    justBefore(context.storage, 'saveStates', async () =>
      ack(await pullOne(), { breakpoint: 'second' }),
    );
    expect(await ack(await pullOne(), { breakpoint: 'first' })).toMatchObject(SUCCESS);
    expect(await get('a')).toMatchObject({ breakpoint: 'second', diagnostics: { acks: 2 } });
  });

  test('a removal leaves the entry and content of a re-added namesake', async () => {
    const { add, call, pullOne, context } = await open();
    await add({ id: 'a', description: large('x') });
    justAfter(context.storage, 'delete', () => add({ id: 'a', description: large('y') }));
    await call('remove', { queue: 'q', ids: ['a'] });
    expect(await pullOne()).toMatchObject({ description: large('y') });
  });

  test("a stalled add's index does not take its namesake's lease", async () => {
    const { add, call, pullOne, pull, ack, context, advance, run } = await open();
    let delivery: object;
    justAfter(context.storage, 'put', async () => {
      await call('remove', { queue: 'q', ids: ['a'] });
      advance(REMOVAL_GRACE_MS);
      await run('ttl');
      await add(key);
      delivery = await pullOne();
    });
    await add(key);
    expect([await pull(), await ack(delivery)]).toMatchObject([[], SUCCESS]);
  });

  test('a limited queue meets an empty cache', async () => {
    const service = await open();
    const { add, run, loseCache, pullIds } = service;
    await add({ id: 'a', ttl_minutes: 9 }, { id: 'b' });
    await limitTo(service, 1);
    await loseCache();
    expect(await run('max-elements')).toMatchObject({ handled: 0 });
    await run('recovery');
    await run('max-elements');
    expect(await pullIds()).toEqual(['b']);
  });

  test('a limit that was raised behind the back of the cache evicts nothing', async () => {
    const service = await open();
    await limitTo(service, 1);
    await service.context.storage.editSettings(
      { level: 'queue', name: 'q' },
      { max_elements: 2 },
      0,
    );
    await service.add({ id: 'a' }, { id: 'b' });
    expect(await service.run('max-elements')).toEqual({ handled: 0, failed: 0, done: true });
  });
});
