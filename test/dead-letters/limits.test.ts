import { expect, test, vi } from 'vitest';
import { CLEANING, withLog } from '../support/dead-letters.ts';
import { onEachStack, openService, SUCCESS } from '../support/service.ts';

onEachStack((open) => {
  /** A log that holds one entry, and has room for `capacity` like it. */
  async function openFor(capacity: number, configuration = {}) {
    const service = await withLog(await open(), {
      dlq_segment_entries: 2,
      ...configuration,
    });
    await service.kill(1);
    await service.configure({ dlq_max_bytes: capacity * (await service.stats()).bytes });
    return service;
  }

  test('hold parks what does not fit, through expiry and the loss of the cache, until there is room', async () => {
    const service = await openFor(2);
    const { kill, get, pullIds, count, openReader, entries, keepHouse, advance } = service;
    expect(await kill(2, { ttl_minutes: 1 })).toMatchObject([SUCCESS, SUCCESS]);
    expect(await get('d0003')).toMatchObject({ state: 'locked', due_at_ms: null });
    await service.loseCache();
    advance(1e6);
    for (const _ of [1, 2]) await keepHouse();
    expect([await pullIds(), await count()]).toEqual([[], 1]);

    await (await openReader('r', CLEANING)).commit(2);
    await service.run('dead-letters');
    expect(await entries()).toMatchObject([
      { position: 3, cause: 'requested', message: { id: 'd0003' } },
    ]);
    expect([await count(), (await service.stats()).dropped_events]).toEqual([0, 0]);
  });

  test('a repeated nack of a held message succeeds and counts once', async () => {
    const { deliveries, nack, get } = await openFor(1);
    const [held] = await deliveries(1);
    for (const _ of [1, 2]) expect(await nack(held, { dead_letter: true })).toMatchObject(SUCCESS);
    expect((await get(held.id)).diagnostics.nacks).toBe(1);
  });

  test("a full log's queues keep no other log waiting", async () => {
    const { add, call, pullOne, nack, run, entries } = await openFor(1);
    const limit = (dlq_max_bytes) =>
      call('edit-queue', { queue_prefix: 'z', configuration: { dlq_max_bytes } });
    await limit(1);
    const queues = [...Array.from({ length: 120 }, (_, n) => `q::${n}`), 'z'];
    await add(...queues.map((queue) => ({ queue, id: 'long enough not to fit' })));
    await Promise.all(
      queues.map(async (queue) => nack(await pullOne({ queue }), { dead_letter: true })),
    );
    await limit(-1);
    expect(await run('dead-letters')).toEqual({ handled: 1, failed: 0, done: true });
    expect(await entries({ queue_prefix: 'z' })).toHaveLength(1);
  });

  test.each(['clean', 'delete', 'redrive'])(
    'the next writer sees the room that a %s made',
    async (way) => {
      const { kill, openReader, dlq, positions, stats, pull } = await openFor(2, {
        dlq_full_policy: 'drop_newer',
      });
      await kill(1);
      if (way === 'clean') await (await openReader('r', CLEANING)).commit(2);
      else await dlq(way, { positions: [1, 2] });
      await pull();
      await kill(2);
      expect(await positions()).toEqual([3, 4]);
      expect(await stats()).toMatchObject({ dropped_events: 0 });
    },
  );

  test('drop_newer keeps to the limit under a crowd, and counts what it discards', async () => {
    const { deliveries, nack, stats, count } = await openFor(5, { dlq_full_policy: 'drop_newer' });
    await Promise.all((await deliveries(30)).map((each) => nack(each, { dead_letter: true })));
    const { entries, bytes, max_bytes, dropped_events } = await stats();
    expect([entries, bytes, dropped_events, await count()]).toEqual([5, max_bytes, 26, 0]);
  });

  test('drop_older discards the oldest segment, whatever readers have seen', async () => {
    const { kill, openReader, stored, stats } = await openFor(5, { dlq_full_policy: 'drop_older' });
    await openReader('r', CLEANING);
    await kill(4);
    await kill(1);
    expect(await stored()).toEqual([3, 4, 5, 6]);
    expect(await stats()).toMatchObject({ entries: 4, dropped_events: 2, cleaned_segments: 0 });
  });

  test('drop_older keeps the newest in a log of one segment, and refuses what could never fit', async () => {
    const { kill, positions, stats } = await openFor(3, {
      dlq_full_policy: 'drop_older',
      dlq_segment_entries: 100,
    });
    await kill(9);
    await kill(1, { description: 'x'.repeat(9000) });
    expect(await positions()).toEqual([8, 9, 10]);
    expect(await stats()).toMatchObject({ dropped_events: 8 });
  });

  test('after the limit is lowered, one nack drops many segments with one delete', async () => {
    const service = await openFor(60, { dlq_full_policy: 'drop_older' });
    const { kill, configure, stats, positions, context } = service;
    await kill(59);
    await configure({ dlq_max_bytes: (await stats()).bytes / 12 });
    const deletes = vi.spyOn(context.storage.slots, 'delete');
    await kill(1);
    expect(deletes.mock.calls).toEqual([['q', 0, 56]]);
    expect(await positions()).toEqual([57, 58, 59, 60, 61]);
  });

  test('drop_older and a cleaning reader, at once, count each entry once', async () => {
    const { deliveries, nack, openReader, dlq, stats, run } = await openFor(5, {
      dlq_full_policy: 'drop_older',
    });
    const { commit } = await openReader('r', CLEANING);
    const consume = async () => {
      for (let round = 0; round < 8; round++) await commit((await dlq('read')).next);
    };
    const held = await deliveries(40);
    await Promise.all([consume(), ...held.map((each) => nack(each, { dead_letter: true }))]);
    await run('dead-letters');
    const { entries, bytes, max_bytes, dropped_events, cleaned_events } = await stats();
    expect(bytes).toBeLessThanOrEqual(max_bytes);
    expect(entries + dropped_events + cleaned_events).toBe(41);
  });

  test('the largest limit is no limit', async () => {
    const { kill, dlq, configure, positions } = await openFor(1);
    await configure({ dlq_max_bytes: 1e18 });
    await dlq('delete', { positions: [1] });
    await kill(1, { id: 'a' });
    expect(await positions()).toEqual([2]);
  });

  test('segments are counted from the floor after their size has changed', async () => {
    const { kill, advance, run, stats, configure } = await openFor(99, {
      dlq_segment_entries: 100,
      dlq_retain_ms: 10,
    });
    await kill(19);
    advance(10);
    await kill(3);
    await run('dead-letters');
    await configure({ dlq_segment_entries: 2 });
    expect(await stats()).toMatchObject({ entries: 3, segments: 2 });
  });

  test('retention frees an idle log, whatever readers have seen', async () => {
    const { kill, openReader, advance, run, stored, stats, configure } = await openFor(99);
    await openReader('r');
    await run('dead-letters');
    advance(500);
    await kill(2);
    await configure({ dlq_retain_ms: 1000 });
    const left = [];
    for (const ms of [499, 1, 499, 1]) {
      advance(ms);
      await run('dead-letters');
      left.push(await stored());
    }
    expect(left).toEqual([[1, 2, 3], [2, 3], [2, 3], []]);
    expect(await stats()).toMatchObject({ entries: 0, bytes: 0, segments: 0, expired_events: 3 });
  });
});

test('a nack drops three pages of a log at most, and the housekeeper drops the rest', async () => {
  const { kill, configure, stats, run } = await withLog(await openService(), {
    dlq_full_policy: 'drop_older',
    dlq_segment_entries: 1,
  });
  for (const _ of [1, 2, 3, 4]) await kill(1000);
  await run('dead-letters');
  await configure({ dlq_max_bytes: (await stats()).bytes / 400 });
  expect(await kill(1)).toMatchObject([SUCCESS]);
  const { dropped_events } = await stats();
  expect(dropped_events).toBeGreaterThanOrEqual(1000);
  expect(dropped_events).toBeLessThanOrEqual(3000);
  await run('dead-letters');
  expect(await stats()).toMatchObject({ entries: 10, dropped_events: 3991 });
});

test('one run tends more logs than one round holds', async () => {
  const { call, kill, advance, run, context, now } = await withLog(await openService());
  for (let n = 0; n < 250; n++) {
    await call('edit-queue', { queue_prefix: `p${n}`, configuration: { dlq_retain_ms: 10 } });
    await kill(1, { queue: `p${n}` });
  }
  advance(10);
  context.now = () => advance(1) ?? now();
  expect(await run('dead-letters')).toEqual({ handled: 250, failed: 0, done: true });
});
