/** The worker with a wrong clock, a slow network, and a gateway that refuses it for a while. */
import { getEventListeners } from 'node:events';
import { describe, expect, test, vi } from 'vitest';
import { Deckard } from '#client';
import { pass, useFakeClock, wait } from '../support/wired-client.ts';
import { never, open, stopAfter } from '../support/wired-worker.ts';

useFakeClock();

const forbidden = () => Response.json({ message: 'Forbidden' }, { status: 403 });

describe.each([-120_000, 120_000])('with a clock that is %i ms out', (skewMs) => {
  const skew = () => vi.setSystemTime(Date.now() + skewMs);

  test('it is on time, in few pulls, and does not quit with work due', async () => {
    const { work, add, sent } = await open(0);
    await add({ id: 'a', delay_ms: 1500 });
    skew();
    const [startMs, times] = [performance.now(), []];
    const handler = (_, job) => times.push(performance.now() - startMs) && job.done();
    await stopAfter(5000, work(handler, { stopIfIdleMs: 2000 }));
    expect(times).toEqual([1500]);
    expect(sent('pull').length).toBeLessThanOrEqual(5);
  });

  test('it keeps a lease through the jump', async () => {
    const { work, pull, errors } = await open();
    const worker = work((_, job) =>
      wait(20_000).then(() => job.signal.throwIfAborted() ?? job.done()),
    );
    await pass(1100);
    skew();
    await pass(10_000);
    expect(await pull()).toEqual([]);
    expect([await stopAfter(0, worker), errors]).toEqual([{ settled: 1, failed: 0, lost: 0 }, []]);
  });
});

describe('when the gateway refuses what it used to take', () => {
  test('a signed call is sent again with fresh credentials, once', async () => {
    vi.useRealTimers();
    let fetched = 0;
    const credentials = async () => ({ accessKeyId: `key${++fetched}`, secretAccessKey: 's' });
    const fetch = vi.fn(async (_, { headers }) =>
      headers.authorization.includes('key2/') ? Response.json({ messages: [] }) : forbidden(),
    );
    const deckard = new Deckard({ region: 'us-east-1', credentials, fetch, retries: 0 });
    expect(await deckard.pull({ queue: 'q' })).toEqual({ messages: [] });
    await expect(deckard.pull({ queue: 'q' })).rejects.toMatchObject({ code: 'permission_denied' });
    expect(fetch).toHaveBeenCalledTimes(4);
    vi.useFakeTimers();
  });

  test('a worker keeps its verdicts, and goes on', async () => {
    const { work, network, add, count } = await open();
    const worker = work((_, job) => wait(100).then(() => job.done()), { leaseMs: 60_000 });
    await pass(50);
    network.answer = forbidden;
    await pass(20_000);
    network.answer = () => undefined;
    await add({ id: 'after' });
    expect(await stopAfter(10_000, worker)).toEqual({ settled: 2, failed: 0, lost: 0 });
    expect(await count()).toBe(0);
  });

  test('a worker ends if that lasts for a minute', async () => {
    const { work, network } = await open(0);
    const ending = work(never).finished.catch(({ code }) => code);
    await pass(50);
    network.answer = forbidden;
    await pass(70_000);
    expect(await ending).toBe('permission_denied');
  });
});

test('requests that pile up on a signal add one listener to it, and so raise no warning', async () => {
  const { work, deckard, network } = await open();
  const added = vi.spyOn(AbortSignal.prototype, 'addEventListener');
  const stop = new AbortController();
  network.answer = (name) => (name === 'pull' ? undefined : never());
  const worker = work(async (_, job) => {
    await Promise.allSettled(Array.from({ length: 20 }, () => deckard.count({}, stop)));
    job.done();
  });
  await pass(2900);
  const counts = added.mock.contexts.map((signal) => getEventListeners(signal, 'abort').length);
  added.mockRestore();
  stop.abort();
  await stopAfter(0, worker);
  expect(Math.max(...counts)).toBeLessThanOrEqual(2);
});

test('under an even rate limit, a slow network costs no quota and no empty pull', async () => {
  const { work, network, sent } = await open(21, { rate_limit: 20, rate_burst: 1 });
  network.answer = async (_, proceed) => {
    await wait(10);
    return proceed().finally(() => wait(10));
  };
  const starts = [];
  const worker = work(() => starts.push(performance.now()));
  await pass(1030);
  expect([starts.length, starts.at(-1) - starts[0]]).toEqual([21, 1000]);
  expect(sent('pull').length).toBeLessThanOrEqual(22);
  await stopAfter(0, worker);
});
