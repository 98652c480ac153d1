/** A worker's verdicts, carried by its pulls. */
import { expect, test } from 'vitest';
import { outage, pass, useFakeClock, wait } from '../support/wired-client.ts';
import { never, open, stopAfter } from '../support/wired-worker.ts';

useFakeClock();

const done = (_, job) => job.done();
const slowly = async (_name, proceed) => wait(20).then(proceed);

test.each([
  ['at once', done],
  ['at different times', ({ id }, job) => wait(id.slice(1) % 30).then(() => job.done())],
])('a steady worker sends only pulls, if its handlers end %s', async (_, handler) => {
  const { work, network, sent, count } = await open(100);
  network.answer = slowly;
  expect(await stopAfter(1000, work(handler))).toEqual({ settled: 100, failed: 0, lost: 0 });
  expect([await count(), sent('ack-batch')]).toEqual([0, []]);
  if (handler === done) expect(sent('pull')).toHaveLength(11);
});

test('a verdict that the service refuses harms neither the others nor the worker', async () => {
  const { work, get, errors } = await open(3, { backoff_ms: 1e6 });
  const worker = work(({ id }, job) =>
    job.done({ breakpoint: id === 'm1' ? 'x'.repeat(20_000) : 'b' }),
  );
  expect(await stopAfter(1000, worker)).toEqual({ settled: 3, failed: 1, lost: 0 });
  expect([await get('m0'), await get('m1'), await get('m2')]).toMatchObject([
    null,
    { diagnostics: { nacks: 1 } },
    null,
  ]);
  expect(errors).toEqual([expect.stringContaining('breakpoint')]);
});

test.each([
  ['fails', () => outage()],
  ['loses its reply', (proceed) => proceed().then(outage)],
  ['hangs', never],
])('the verdicts of a pull that %s are sent again within their lease', async (_, fault) => {
  const { work, network, count } = await open(3);
  network.answer = (_name, proceed, { acks }) => (acks ? fault(proceed) : undefined);
  const worker = work(done);
  await pass(1000);
  expect(await count()).toBe(0);
  expect(await stopAfter(0, worker)).toEqual({ settled: 3, failed: 0, lost: 0 });
});

test('a deferral, which no pull can carry, does not wait behind a run of pulls', async () => {
  const { work, network, get } = await open(500);
  network.answer = slowly;
  const worker = work(({ id }, job) => (id === 'm0' ? job.defer({ afterMs: 1e6 }) : job.done()));
  await pass(100);
  expect(await get('m0')).toMatchObject({ state: 'locked' });
  await stopAfter(0, worker);
});

test('nor does one whose batch was refused for the sake of another', async () => {
  const { work, network, get } = await open(500);
  network.answer = slowly;
  const delaysMs = { m0: 1e99, m1: 1e6 };
  const worker = work(({ id }, job) => delaysMs[id] && job.defer({ afterMs: delaysMs[id] }));
  await pass(150);
  expect(await get('m1')).toMatchObject({ state: 'locked' });
  await stopAfter(0, worker);
});
