/** What becomes of a message after each thing that a handler can say, and the code that labels it. */
import { describe, expect, test, vi } from 'vitest';
import { useFakeClock } from '../support/wired-client.ts';
import { open, stopAfter } from '../support/wired-worker.ts';

useFakeClock();

const HOUR_MS = 3_600_000;
const WAITING = { state: 'locked', parked: false, diagnostics: { acks: 1, nacks: 0 } };

const FINISHES = [
  ['returns', () => {}],
  ['returns a value with no verdict', () => ({ ok: true, afterMs: 5 })],
  ['calls done', (_, job) => job.done()],
  ['returns done', async () => ({ verdict: 'done' })],
  ['returns under onReturn: done', () => {}, { onReturn: 'done' }],
];

describe.each(FINISHES)('a handler that %s', (_, handler, options) => {
  test('runs a one-off once, and keeps a schedule', async () => {
    const { work, add, get } = await open();
    await add({
      id: 'hourly',
      schedule: { every_ms: HOUR_MS, anchor_at_ms: Date.now() },
      run_at_ms: 1,
    });
    expect(await stopAfter(3000, work(handler, options))).toEqual({
      settled: 2,
      failed: 0,
      lost: 0,
    });
    expect([await get('m0'), await get('hourly')]).toMatchObject([null, WAITING]);
  });

  test("waits for its queue's interval", async () => {
    const { work, get } = await open(1, { interval_ms: HOUR_MS });
    await stopAfter(3000, work(handler, options));
    expect(await get('m0')).toMatchObject(WAITING);
  });
});

test.each([
  [
    'a return parks',
    () => {},
    {},
    { parked: true, last_reason: expect.stringMatching(/job\.done\(\)/) },
  ],
  ['done removes', (_, job) => job.done(), {}, null],
  ['onReturn: done removes', () => {}, { onReturn: 'done' }, null],
])('%s a message that has come round before', async (_, handler, options, expected) => {
  const { work, get, ack, pullOne } = await open();
  await ack(await pullOne());
  await stopAfter(100, work(handler, options));
  expect([await get('m0')]).toMatchObject([expected]);
});

test('onReturn: again brings a message round until a verdict ends it', async () => {
  const { work, count } = await open();
  const handler = vi.fn(({ diagnostics }, job) => diagnostics.acks === 2 && job.done());
  await stopAfter(100, work(handler, { onReturn: 'again' }));
  expect([handler.mock.calls.length, await count()]).toEqual([3, 0]);
});

test('an update that comes during a run gets a run of its own', async () => {
  const { work, add, count } = await open();
  const seen = [];
  const handler = ({ payload }) => seen.push(payload) === 1 && add({ id: 'm0', payload: { v: 2 } });
  await stopAfter(100, work(handler));
  expect([seen, await count()]).toEqual([[{}, { v: 2 }], 0]);
});

test('a retry keeps its score, so a worker with bounds meets it again, also at 0', async () => {
  const { work, add, count } = await open(0);
  await add({ id: 'zero', score: 0 }, { id: 'five', score: 5 });
  const runs = [];
  const failOnce = ({ id, attempt }, job) => runs.push(id) && attempt === 1 && job.retry();
  await stopAfter(100, work(failOnce, { maxScore: 0 }));
  await stopAfter(100, work(failOnce, { minScore: 1 }));
  expect([runs, await count()]).toEqual([['zero', 'zero', 'five', 'five'], 0]);
});

describe('a returned verdict', () => {
  async function after(handler) {
    const { work, get, entries, errors } = await open(1, {
      interval_ms: HOUR_MS,
      backoff_ms: HOUR_MS,
    });
    await stopAfter(10, work(handler));
    return { message: await get('m0'), dead: await entries(), errors };
  }

  test.each([
    [{ verdict: 'remove' }, { message: null, dead: [] }],
    [{ verdict: 'done', breakpoint: 'b' }, { message: { ...WAITING, breakpoint: 'b' } }],
    [{ verdict: undefined, breakpoint: 'b' }, { message: { ...WAITING, breakpoint: 'b' } }],
    [{ verdict: 'again', afterMs: 1e6, score: 0 }, { message: { ...WAITING, score: 0 } }],
    [{ verdict: 'retry', reason: 'later' }, { message: { attempt: 1, last_reason: 'later' } }],
    [
      { verdict: 'defer', afterMs: 1e6, reasonCode: 'busy' },
      { message: { state: 'locked', attempt: 0 } },
    ],
    [{ verdict: 'park', reason: '401' }, { message: { parked: true, last_reason: '401' } }],
    [{ verdict: 'dead_letter', reason: 'poison' }, { dead: [{ reason: 'poison' }] }],
    [{ verdict: 'deadLetter', reason: 'poison' }, { dead: [{ reason: 'poison' }] }],
  ])('%j is obeyed', async (answer, expected) => {
    expect(await after(() => answer)).toMatchObject({ ...expected, errors: [] });
  });

  test("beats the job's, unless it is empty", async () => {
    const parkAnd = (verdict) => (_, job) => job.park('why') ?? { verdict };
    expect((await after(parkAnd('remove'))).message).toBeNull();
    expect((await after(parkAnd(undefined))).message).toMatchObject({ parked: true });
  });

  test.each([
    [{ verdict: 'secret' }, 'verdict must be one of done, again, remove'],
    [{ verdict: 'returned' }, 'verdict must be one of'],
    [{ verdict: 'again', after_ms: 5 }, 'the nearest known one is afterMs'],
    [{ verdict: 'done', afterMs: 5 }, 'afterMs cannot go with the verdict done'],
    [{ verdict: 'defer', score: 5 }, 'score cannot go with the verdict defer'],
  ])('%j is a failure that names the cause', async (answer, why) => {
    const { message, errors } = await after(() => answer);
    expect([message.diagnostics, errors]).toMatchObject([
      { acks: 0, nacks: 1 },
      [expect.stringContaining(why)],
    ]);
    expect(message.last_reason).not.toContain('secret');
  });
});

class QuotaError extends Error {}
const coded = (code) => Object.assign(new QuotaError('token=secret'), { code });
const throwing = (thrown) => () => Promise.reject(thrown);

test.each([
  ['ECONNRESET', throwing(coded('ECONNRESET'))],
  ['14', throwing(coded(14))],
  ['QuotaError', throwing(new QuotaError())],
  ['QuotaError', throwing(coded('token=secret'))],
  ['QuotaError', throwing(coded('x'.repeat(65)))],
  ['Throttled', throwing(Object.assign(new QuotaError(), { name: 'Throttled' }))],
  ['TimeoutError', throwing(new DOMException('late', 'TimeoutError'))],
  ['Object', throwing({ name: 'Alice' })],
  [undefined, throwing('secret')],
  ['E1', (_, job) => job.park(coded('E1'))],
  ['E2', (_, job) => job.deadLetter(coded('E2'))],
  [undefined, (_, job) => job.park('secret')],
  ['mine', (_, job) => job.park(coded('E1'), { reasonCode: 'mine' })],
  ['unchanged', (_, job) => job.done({ reasonCode: 'unchanged' })],
  [undefined, (_, job) => job.done({ reasonCode: 'token=secret' })],
])('the reason code is %s (case %#)', async (reasonCode, handler) => {
  const { work, sent } = await open(1, { backoff_ms: HOUR_MS });
  expect(await stopAfter(10, work(handler))).toMatchObject({ settled: 1, lost: 0 });
  const settles = sent('pull').flatMap(({ acks = [], nacks = [] }) => [...acks, ...nacks]);
  expect([settles.map((each) => each.reasonCode), sent('nack-batch')]).toEqual([[reasonCode], []]);
});
