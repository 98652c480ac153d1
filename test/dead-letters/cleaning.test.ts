import { expect, test } from 'vitest';
import { LIMITS } from '#contract';
import { CLEANING, cleaned, withLog } from '../support/dead-letters.ts';
import { onEachStack } from '../support/service.ts';

const LOCKED = /409.*reader_locked/;

onEachStack((openService) => {
  const open = async () => withLog(await openService(), { dlq_segment_entries: 4 });

  test('a reader resumes from its saved position, which never falls, and deletes nothing', async () => {
    const { kill, openReader, stored, advance, keepHouse, stats } = await open();
    await (await openReader('r')).commit(0, { close: true });
    await kill(8);
    const { commit } = await openReader('r');
    expect(await commit(8)).toEqual(cleaned(0, 0));
    await expect(commit(9)).rejects.toThrow(/400.*past the last entry/);
    await commit(2, { close: true });
    await expect(commit(8)).rejects.toThrow(LOCKED);
    advance(1e9);
    await keepHouse();
    expect((await stats()).readers).toMatchObject([{ reader: 'r', position: 8, open: false }]);
    expect((await openReader('r')).position).toBe(8);
    expect(await stored()).toHaveLength(8);
  });

  test('cleaning deletes whole segments; what was not committed comes again', async () => {
    const { kill, openReader, stored, positions, advance, stats } = await open();
    await kill(12);
    const { bytes } = await stats();
    expect(await (await openReader('r', CLEANING)).commit(6)).toEqual(cleaned(1, 4));
    expect(await stored()).toEqual([5, 6, 7, 8, 9, 10, 11, 12]);
    expect(await stats()).toMatchObject({
      entries: 8,
      segments: 2,
      bytes: (bytes * 2) / 3,
      ...cleaned(1, 4),
    });
    advance(60_000);
    const { position } = await openReader('r', CLEANING);
    expect((await positions({ after: position }))[0]).toBe(7);
    expect((await positions({ after: 2 }))[0]).toBe(5);
  });

  test('nothing is cleaned before every saved reader has passed it, or is deleted', async () => {
    const { kill, openReader, dlq, stored, advance, run } = await open();
    await kill(12);
    const slow = await openReader('slow');
    const cleaner = await openReader('cleaner', CLEANING);
    expect(await cleaner.commit(12)).toEqual(cleaned(0, 0));
    expect(await slow.commit(5, { close: true })).toEqual(cleaned(0, 0));
    expect(await cleaner.commit(0, { close: true })).toEqual(cleaned(1, 4));
    advance(1e9);
    await run('dead-letters');
    expect(await stored()).toHaveLength(8);
    expect(await dlq('delete-reader', { reader: 'slow' })).toEqual({ success: true });
    expect(await dlq('delete-reader', { reader: 'slow' })).toEqual({ success: false });
    await run('dead-letters');
    expect(await stored()).toEqual([]);
  });

  test('closing at the end cleans the last segment, and positions go on from there', async () => {
    const { kill, openReader, stats, positions, dlq } = await open();
    await kill(6);
    await dlq('delete', { positions: [2] });
    expect(await (await openReader('r', CLEANING)).commit(5, { close: true })).toEqual(
      cleaned(1, 3),
    );
    expect(await (await openReader('r', CLEANING)).commit(6, { close: true })).toEqual(
      cleaned(1, 2),
    );
    expect(await stats()).toMatchObject({ entries: 0, segments: 0, bytes: 0, oldest_at_ms: null });
    await kill(5);
    expect(await (await openReader('r', CLEANING)).commit(11)).toEqual(cleaned(1, 4));
    expect(await positions()).toEqual([11]);
  });

  test('a reader that commits its last entry has passed the tombstones after it', async () => {
    const { kill, openReader, dlq, stored, stats } = await open();
    await kill(6);
    await dlq('redrive', { positions: [5, 6] });
    expect(await (await openReader('r', CLEANING)).commit(4, { close: true })).toEqual(
      cleaned(2, 4),
    );
    expect([await stored(), (await stats()).readers[0].position]).toEqual([[], 4]);
  });

  test.each(['kept', 'lost'])(
    'an idle tail is cleaned with no further commit, the cache %s',
    async (cache) => {
      const { kill, openReader, stored, advance, run, stats, loseCache } = await open();
      await kill(1);
      await (await openReader('r', CLEANING)).commit(1);
      advance(59_999);
      await run('dead-letters');
      expect(await stored()).toEqual([1]);
      if (cache === 'lost') await loseCache().then(() => run('recovery'));
      advance(1);
      expect(await run('dead-letters')).toEqual({ handled: 1, failed: 0, done: true });
      expect(await stored()).toEqual([]);
      expect(await stats()).toMatchObject({ entries: 0, ...cleaned(1, 1) });
    },
  );

  test('the housekeeper reads nothing from storage for a log with nothing due', async () => {
    const { kill, run, advance, context } = await open();
    await kill(1);
    await run('dead-letters');
    advance(1e9);
    const { storage } = context;
    context.storage = {};
    expect(await run('dead-letters')).toEqual({ handled: 0, failed: 0, done: true });
    context.storage = storage;
  });

  test('one process holds a reader, and one reader cleans, until a lease is taken over', async () => {
    const { openReader, advance, stats } = await open();
    const first = await openReader('a', { ...CLEANING, lease_ms: 100 });
    await expect(openReader('a')).rejects.toThrow(LOCKED);
    await openReader('plain');
    advance(100);
    await first.commit(0);
    advance(99);
    await expect(openReader('b', CLEANING)).rejects.toThrow(/cleaning reader.*a.* is open/);
    advance(1);
    await openReader('b', CLEANING);
    await expect(first.commit(0)).rejects.toThrow(LOCKED);
    expect((await stats()).readers.map(({ open }) => open)).toEqual([false, true, true]);
  });

  test('of cleaning readers that open at once, one gets in', async () => {
    const { openReader } = await open();
    const tries = await Promise.allSettled([...'abcdef'].map((name) => openReader(name, CLEANING)));
    expect(tries.filter(({ status }) => status === 'fulfilled')).toHaveLength(1);
  });

  test('a log takes a limited number of readers', async () => {
    const { openReader } = await open();
    for (let n = 0; n < LIMITS.readers; n++) await openReader(`r${n}`);
    await expect(openReader('more')).rejects.toThrow(/413.*limit of 100/);
  });
});
