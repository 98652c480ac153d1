/** The test queue as users' tests use it, and the verdicts that are easiest to see on it. */
import { expect, onTestFinished, test } from 'vitest';
import { Deckard } from '#client';
import { startTestQueue } from '#testing';

const DAY_MS = 86_400_000;
const key = { queue: 'q', id: 'a' };

async function holding(fields = {}, options = {}) {
  const queue = await startTestQueue(options);
  onTestFinished(queue.stop);
  await queue.deckard.add([{ ...key, ...fields }]);
  const errors = [];
  const drain = (handler) =>
    queue.drain({ queue: 'q', onError: ({ message }) => errors.push(message) }, handler);
  return { ...queue, drain, errors, get: async () => (await queue.deckard.getById(key)).message };
}

test('a month of a daily schedule runs once a day', async () => {
  const startAtMs = Date.parse('2027-03-01T12:00Z');
  const { drain, advance } = await holding(
    { schedule: { cron: '0 2 * * *', timeZone: 'Europe/Paris' } },
    { startAtMs },
  );
  const hours = [];
  for (let day = 0; day < 31; day++) {
    await advance(DAY_MS);
    await drain(({ score }) => hours.push(new Date(score).getUTCHours()));
  }
  expect(hours).toEqual([...Array(27).fill(1), ...Array(4).fill(0)]);
});

test('advance wakes a sleeping worker, also that of another client', async () => {
  const { url, advance, get } = await holding({ delayMs: DAY_MS });
  const options = { queue: 'q', pollIntervalMs: DAY_MS, onReturn: 'done' };
  const worker = new Deckard({ url, token: 'any' }).work(options, () => {});
  await expect.poll(() => worker.hasPulled).toBe(true);
  await advance(DAY_MS);
  await expect.poll(get).toBeNull();
  await worker.stop();
});

test('a drain follows pages and new messages, and ends although one would go round for ever', async () => {
  const { drain, deckard, get } = await holding();
  const runs = [];
  const summary = await drain(async ({ id, breakpoint }, job) => {
    runs.push(id + breakpoint);
    if (id === 'b') return job.done();
    if (!breakpoint) await deckard.add([{ queue: 'q', id: 'b' }]);
    job.again({ breakpoint: breakpoint ? '2' : '1' });
  });
  expect([runs.sort(), summary.settled]).toEqual([['a', 'a1', 'a2', 'b'], 4]);
  expect(await get()).toMatchObject({ state: 'ready', attempt: 0 });
});

test('deferring uses no attempt, and parking waits for a run-now', async () => {
  const { drain, deckard, get, advance, now, errors } = await holding();
  await deckard.editQueue({ queue: 'q', configuration: { maxAttempts: 1 } });
  const atMs = now() + 3 * DAY_MS;
  await drain((_, job) => job.defer({ afterMs: DAY_MS, breakpoint: 'b', reason: '429' }));
  await advance(DAY_MS);
  await drain((_, job) => job.defer({ atMs: new Date(atMs) }));
  expect(await get()).toMatchObject({
    dueAtMs: atMs,
    attempt: 0,
    breakpoint: 'b',
    lastNackAtMs: null,
  });
  await advance(2 * DAY_MS);
  await drain((_, job) => job.park(new Error('revoked')));
  expect(await get()).toMatchObject({ parked: true, lastReason: 'revoked' });
  await deckard.runNow({ queue: 'q', ids: ['a'] });
  await drain((_, job) => job.again({ atMs: atMs + DAY_MS }));
  expect([(await get()).dueAtMs, errors]).toEqual([atMs + DAY_MS, []]);
});

test('a deferral with no time does not come straight back', async () => {
  const { drain, deckard, now } = await holding();
  const [startMs, calls] = [now(), []];
  await drain((_, job) => (calls.push(now()) > 1 ? job.done() : job.defer()));
  const { message } = await deckard.getById(key);
  expect(calls[1] ?? message.dueAtMs ?? now()).toBeGreaterThanOrEqual(startMs + 1000);
});

test.each([
  [{ atMs: new Date('never') }, 'atMs must be a finite number'],
  [{ atMs: 5, afterMs: 5 }, 'give afterMs or atMs, not both'],
])('deferring with %j counts as a throw', async (options, why) => {
  const { drain, get } = await holding();
  await drain((_, job) => job.defer(options));
  expect((await get()).lastReason).toBe(why);
});
