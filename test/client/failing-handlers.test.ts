import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { reasonOf } from '#client/worker/reasons';
import { numbered } from '../support/service.ts';
import { outage, pass, useFakeClock, wait } from '../support/wired-client.ts';
import { never, open, stopAfter, untilAborted } from '../support/wired-worker.ts';

useFakeClock();

const fail = () => {
  throw new Error('no');
};

describe('backoff', () => {
  async function gapsOf(handler, configuration = {}, forMs = 20_000) {
    const { work } = await open(1, configuration);
    const times = [];
    const record = (_, job) => times.push(performance.now()) && handler(job);
    await stopAfter(forMs, work(record, { pollIntervalMs: 600_000, leaseMs: 60_000 }));
    return times.slice(1).map((time, index) => time - times[index]);
  }
  const about = (ms) => expect.toSatisfy((gap) => gap >= ms * 0.8 && gap <= ms + 10, `about ${ms}`);

  test('with no settings, 30 messages that always throw hold up none of 100 behind them', async () => {
    const { work, add, count } = await open(30);
    await add(...numbered(100, (n) => ({ id: `ok${n}` })));
    const handler = vi.fn(({ id }, job) => (id.startsWith('ok') ? job.done() : fail()));
    const worker = work(handler);
    await pass(700);
    expect([await count(), handler.mock.calls.length]).toEqual([30, 100 + 2 * 30]);
    await stopAfter(0, worker);
  });

  test('the first retry is at once, then a second, doubling to five minutes, with jitter', async () => {
    const gaps = await gapsOf(fail, {}, 1_500_000);
    const seconds = [0, 1, 2, 4, 8, 16, 32, 64, 128, 256, 300, 300, 300];
    expect(gaps.slice(0, 13)).toEqual(seconds.map((each) => about(each * 1000)));
    expect(new Set(gaps.slice(10)).size).toBeGreaterThan(1);
  });

  test.each([
    ['a bare retry', (job) => job.retry()],
    ['a retry after null', (job) => job.retry({ afterMs: null })],
    ['a misspelt option', (job) => job.again({ afterMS: 5 })],
    ['an option that the service refuses', (job) => job.again({ afterMs: 1e99 })],
    ['a verdict too large to send', (job) => job.again({ breakpoint: 'x'.repeat(5e6) })],
    ['a delay that is not a number', (job) => job.again({ afterMs: Number.NaN })],
    [
      'a bad delay whose error is swallowed',
      (job) =>
        Promise.resolve(5000)
          .then(job.again)
          .catch(() => {}),
    ],
  ])('%s backs off too', async (_, handler) => {
    expect(await gapsOf(handler, {}, 3500)).toEqual([0, 1000, 2000].map(about));
  });

  test("a queue's backoff, and a handler's own delay, come first", async () => {
    expect(await gapsOf(fail, { backoff_ms: 50, backoff_max_ms: 50 }, 190)).toContainEqual(
      about(50),
    );
    expect(
      Math.max(...(await gapsOf(fail, { backoff_ms: 50, backoff_max_ms: 50 }, 900))),
    ).toBeLessThan(70);
    expect(await gapsOf((job) => job.retry({ afterMs: '6000' }))).toEqual(
      [6000, 6000, 6000].map(about),
    );
  });

  test('null is no delay of its own, so the interval applies', async () => {
    const again = (job) => job.again({ afterMs: null });
    expect(await gapsOf(again, { interval_ms: 8000 })).toEqual([8000, 8000].map(about));
  });
});

test.each([
  [{ afterMs: Number.NaN }, 'afterMs'],
  [{ afterMs: Infinity }, 'afterMs'],
  [{ afterMs: new Date(5) }, 'afterMs'],
  [{ afterMs: 'soon' }, 'afterMs'],
  [5000, 'afterMs'],
  [{ score: Number.NaN }, 'score'],
  [{ lockQueueMs: -Infinity }, 'lockQueueMs'],
  [{ breakpoint: new Map() }, 'breakpoint'],
])('job.again(%o) is refused, naming %s', async (options, field) => {
  const { work } = await open(1, { backoff_ms: 1e6 });
  const onError = vi.fn();
  await stopAfter(
    10,
    work((_, job) => job.again(options), { onError }),
  );
  expect(onError.mock.calls).toMatchObject([[{ code: 'invalid_argument', field }, { id: 'm0' }]]);
});

describe('whatever is thrown', () => {
  const { proxy: revoked, revoke } = Proxy.revocable({}, {});
  revoke();
  const hostile = new Proxy(new Error(), new Proxy({}, { get: () => fail }));
  const circular = new Error('round');
  circular.cause = new Error('and round', { cause: circular });
  const endless = (): object => ({
    message: 'deeper',
    get cause() {
      return endless();
    },
  });
  const refused = (port) => new Error(`connect ECONNREFUSED ::1:${port}`);

  const THROWN = [
    [Object.assign(new Error(), { message: { code: 7 } }), '{"code":7}'],
    [
      { status: 503, headers: { authorization: 'private' } },
      '{"status":503,"headers":{"authorization":…}}',
    ],
    [
      new TypeError('fetch failed', { cause: refused(1) }),
      'fetch failed: connect ECONNREFUSED ::1:1',
    ],
    [
      new AggregateError([refused(1), refused(2)]),
      'connect ECONNREFUSED ::1:1; connect ECONNREFUSED ::1:2',
    ],
    [new RangeError(), 'RangeError'],
    [new Response('', { status: 429 }), 'a Response with status 429'],
    [Object.assign(Object.create(null), { n: [1n] }), '{"n":[1]}'],
    [
      {
        get message() {
          return fail();
        },
        toString: fail,
      },
      '{"message":(unreadable),"toString":(a function)}',
    ],
    [revoked, '(unreadable)'],
    [hostile, '(unreadable)'],
    [circular, 'round: and round'],
    [endless(), 'deeper'],
    [Symbol('odd'), 'Symbol(odd)'],
    [undefined, 'undefined'],
    ['half \ud83d', 'half \ufffd'],
    [new Error('é'.repeat(1e6)), 'é'.repeat(512)],
  ];

  test('becomes a readable reason, in a nack and on standard error', async () => {
    const printed = vi.spyOn(console, 'error').mockImplementation(() => {});
    onTestFinished(() => printed.mockRestore());
    const { work, entries } = await open(THROWN.length, { max_attempts: 1 });
    const handler = ({ id }) => {
      throw THROWN[id.slice(1)][0];
    };
    await stopAfter(100, work(handler, { onError: undefined }));
    const reasons = new Map((await entries()).map(({ message, reason }) => [message.id, reason]));
    expect(THROWN.map((_, n) => reasons.get(`m${n}`))).toEqual(THROWN.map(([, reason]) => reason));
    expect(printed).toHaveBeenCalledTimes(THROWN.length);
  });

  test('is cut short without being read whole', () => {
    expect(reasonOf(new Array(2 ** 32 - 1).fill(0, 0, 2))).toBe('[0,0]');
  });

  // Vitest fails a run in which a rejection goes unhandled.
  test.each([
    ['a revoked proxy', () => revoked],
    ['a promise of its own making', () => new Proxy({}, { get: fail })],
    ['an unawaited save that is refused', (_, job) => job.save(5n) && wait(5)],
    ['a dead letter for a hostile reason', (_, job) => job.deadLetter(hostile)],
    [
      'a changed message',
      (message) => Object.assign(message, { id: 5n, receipt: null, attempt: 5n }),
    ],
  ])('or returned, such as %s, is settled, even if onError rejects', async (_, handler) => {
    const printed = vi.spyOn(console, 'error').mockImplementation(() => {});
    onTestFinished(() => printed.mockRestore());
    const { work } = await open(1, { backoff_ms: 1e6, interval_ms: 1e6 });
    const worker = work(handler, { onError: () => Promise.reject(revoked) });
    expect(await stopAfter(100, worker)).toMatchObject({ settled: 1, lost: 0 });
  });
});

test('unawaited saves keep their order, and the last is not lost to the settle', async () => {
  const { work, network, get, sent } = await open(1, { interval_ms: 1e6 });
  const delaysMs = [50, 10, 10];
  network.answer = (name, proceed) =>
    name === 'extend' ? wait(delaysMs.shift()).then(proceed) : undefined;
  const worker = work(async (_, job) => {
    void job.save('first');
    void job.save('second');
    await wait(200);
    void job.save('last');
  });
  await stopAfter(1000, worker);
  expect(
    sent('extend')
      .slice(0, 2)
      .map(({ messages }) => messages[0].breakpoint),
  ).toEqual(['first', 'second']);
  expect((await get('m0')).breakpoint).toBe('last');
});

test('an unawaited save that fails is reported', async () => {
  const { work, network, errors } = await open();
  network.answer = (name) => (name === 'extend' ? outage() : undefined);
  const handler = (_, job) => job.save('b') && wait(5000);
  await stopAfter(10, work(handler, { leaseMs: 60_000 }));
  expect(errors).toEqual([expect.stringContaining('extend: status 502')]);
});

test('a verdict that comes after the return is reported, and throws nothing', async () => {
  const { work, errors } = await open(1, { interval_ms: 1e6 });
  await stopAfter(
    100,
    work((_, job) => void setTimeout(job.again, 5, { afterMs: Number.NaN })),
  );
  expect(errors).toEqual([expect.stringContaining('is an await missing?')]);
});

test.each([never, untilAborted])(
  'timeoutMs aborts a handler, nacks, and lets another start',
  async (hang) => {
    const { work, get, count, errors } = await open(2, { backoff_ms: 1e6 });
    let signal: AbortSignal;
    const handler = (message, job) => {
      signal ??= job.signal;
      return message.id === 'm0' ? hang(message, job) : job.done();
    };
    const worker = work(handler, { concurrency: 1, timeoutMs: 5000 });
    await pass(4999);
    expect([signal.aborted, await count()]).toEqual([false, 2]);
    expect(await stopAfter(100, worker)).toEqual({ settled: 2, failed: 1, lost: 0 });
    expect([signal.reason.code, errors.length, await count()]).toEqual(['handler_timeout', 1, 1]);
    expect(await get('m0')).toMatchObject({ diagnostics: { nacks: 1 } });
  },
);

test('a handler past ten leases is reported once, and keeps its lease', async () => {
  const { work } = await open();
  const onError = vi.fn();
  const worker = work((_, job) => wait(100_000).then(() => job.done()), { onError });
  await pass(29_999);
  expect(onError).not.toHaveBeenCalled();
  expect(await stopAfter(80_000, worker)).toEqual({ settled: 1, failed: 0, lost: 0 });
  expect(onError.mock.calls).toMatchObject([[{ code: 'handler_overdue' }, { id: 'm0' }]]);
});

test.each([
  { onReturn: 'remove' },
  { timeoutMs: 0 },
  { stopIfIdleMs: Number.NaN },
  { maxScore: Number.NaN },
])('a worker with %o never starts', async (options) => {
  const { work } = await open();
  expect(() => work(fail, options)).toThrow(Object.keys(options)[0]);
});
