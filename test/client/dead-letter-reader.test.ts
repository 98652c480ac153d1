import { expect, test, vi } from 'vitest';
import { CLEANING } from '../support/dead-letters.ts';
import { outage, useFakeClock, wait, wiredClient } from '../support/wired-client.ts';

useFakeClock();

async function open(entries: number, configuration = {}) {
  const service = await wiredClient(configuration);
  const { deckard, sent } = service;
  await service.kill(entries, { payload: { user_key: 1 } });
  const commits = () => sent('dlq/commit').map(({ position }) => position);
  const stop = new AbortController();
  const read = (options = {}, handler = () => {}) =>
    deckard.readDeadLetters(
      { queuePrefix: 'q', reader: 'r', signal: stop.signal, ...options },
      handler,
    );
  const saved = async () => (await service.stats()).readers[0];
  return { ...service, read, commits, stop, saved };
}

test('hands over each entry in camelCase, cleans, and resumes where it stopped', async () => {
  const { read, kill, stored } = await open(3);
  const handler = vi.fn();
  expect(await read({ cleanConsumed: true }, handler)).toEqual({
    handled: 3,
    position: 3,
    cleanedSegments: 1,
    cleanedEvents: 3,
  });
  expect(handler.mock.calls[0][0]).toMatchObject({
    deadAtMs: Date.now(),
    message: { payload: { user_key: 1 }, diagnostics: { consecutiveNacks: 1 } },
  });
  expect(await stored()).toEqual([]);
  await kill(1);
  expect(await read()).toMatchObject({ handled: 1, position: 4 });
});

test('an empty log is read and closed', async () => {
  const { read, saved } = await open(0);
  expect(await read({ cleanConsumed: true })).toMatchObject({ handled: 0 });
  expect(await saved()).toMatchObject({ position: 0, open: false });
});

test('commits after N entries, at the end of a segment, and on close', async () => {
  const { read, commits } = await open(12, { dlq_segment_entries: 5 });
  await read({ commitEvery: 3 });
  expect(commits()).toEqual([3, 5, 8, 10, 12]);
});

test('commits on the interval only if it has moved, and otherwise only to renew', async () => {
  const { read, commits, stop } = await open(2);
  const reading = read({ follow: true, flushIntervalMs: 100, leaseMs: 3000 });
  await vi.advanceTimersByTimeAsync(1050);
  expect(commits()).toEqual([2]);
  await vi.advanceTimersByTimeAsync(100);
  expect(commits()).toEqual([2, 2]);
  stop.abort();
  await reading;
});

test('commits nothing that beforeCommit could not make safe', async () => {
  const { read, commits, positions } = await open(3);
  const beforeCommit = () => Promise.reject(new Error('disk full'));
  await expect(read({ cleanConsumed: true, beforeCommit })).rejects.toThrow('disk full');
  expect([commits(), await positions()]).toEqual([[], [1, 2, 3]]);
});

test('an entry whose handler throws is not consumed', async () => {
  const { read, saved, positions } = await open(3, { dlq_segment_entries: 1 });
  const failure = new Error('no');
  const handler = ({ position }) => position === 2 && Promise.reject(failure);
  await expect(read({ cleanConsumed: true }, handler)).rejects.toBe(failure);
  expect(await saved()).toMatchObject({ position: 1, open: false });
  expect(await positions()).toEqual([2, 3]);
});

test('keeps its lease through a slow handler, and a stop waits for that one only', async () => {
  const { read, saved, stop } = await open(2);
  const reading = read({ leaseMs: 300 }, () => wait(5000));
  await vi.advanceTimersByTimeAsync(4000);
  expect(await saved()).toMatchObject({ position: 0, open: true });
  stop.abort();
  await vi.advanceTimersByTimeAsync(1000);
  expect(await reading).toMatchObject({ handled: 1, position: 1 });
});

test('keeps its lease with a handler that never yields', async () => {
  const { read, commits } = await open(10);
  const clock = vi.spyOn(performance, 'now').mockReturnValue(performance.now());
  await read({ leaseMs: 900 }, () => void clock.mockReturnValue(performance.now() + 200));
  clock.mockRestore();
  expect(commits()).toEqual([2, 4, 6, 8, 10, 10]);
});

test('renews its lease after a sleep that only the wall clock shows', async () => {
  const { read, commits } = await open(10);
  await read({ leaseMs: 900 }, () => vi.setSystemTime(Date.now() + 200));
  expect(commits()).toEqual([2, 4, 6, 8, 10, 10]);
});

test('commits at the end of a segment that ends in a tombstone', async () => {
  const { read, commits, dlq } = await open(7, { dlq_segment_entries: 3 });
  await dlq('delete', { positions: [3, 6] });
  await read();
  expect(commits()).toEqual([3, 6, 7]);
});

test.each(['is deleted', 'cannot reach the service'])(
  'stops, and tells its handler, when it %s',
  async (how) => {
    const { read, dlq, network } = await open(2);
    const handler = vi.fn(
      (_, { signal }) => new Promise((done) => signal.addEventListener('abort', done)),
    );
    const failure = read({ leaseMs: 3000 }, handler).catch((error) => error);
    await vi.advanceTimersByTimeAsync(1);
    if (how === 'is deleted') await dlq('delete-reader', { reader: 'r' });
    else network.answer = outage;
    await vi.advanceTimersByTimeAsync(3000);
    expect(await failure).toMatchObject({ code: 'reader_locked' });
    expect(handler).toHaveBeenCalledTimes(1);
  },
);

test('rides out an outage that is shorter than its lease, and a lost answer to its close', async () => {
  const { read, network, saved } = await open(2);
  const failing = new Set(['dlq/read', 'dlq/stats', 'dlq/commit']);
  network.answer = (name, proceed) => (failing.delete(name) ? proceed().then(outage) : undefined);
  const reading = read();
  await vi.advanceTimersByTimeAsync(2000);
  expect(await reading).toMatchObject({ handled: 2 });
  expect(await saved()).toMatchObject({ position: 2, open: false });
});

test("is refused while a crashed reader's lease lasts, unless it waits", async () => {
  const { read, openReader } = await open(1);
  await openReader('r', CLEANING);
  await expect(read()).rejects.toMatchObject({ code: 'reader_locked' });
  const reading = read({ waitForLease: true });
  await vi.advanceTimersByTimeAsync(60_000);
  expect(await reading).toMatchObject({ handled: 1 });
});

test('passes what its filter leaves out', async () => {
  const { read, kill } = await open(1);
  await kill(1, {}, { reason: 'wanted' });
  await kill(1);
  expect(await read({ filter: { reasonContains: 'wanted' } })).toMatchObject({
    handled: 1,
    position: 3,
  });
});

test('opens nothing with a filter when cleaning, or with bad options', async () => {
  const { read, saved } = await open(1);
  await expect(read({ cleanConsumed: true, filter: { queue: 'q' } })).rejects.toMatchObject({
    field: 'filter',
  });
  await expect(read({ flushIntervalMs: 0 })).rejects.toMatchObject({ field: 'flushIntervalMs' });
  expect(await saved()).toBeUndefined();
});
