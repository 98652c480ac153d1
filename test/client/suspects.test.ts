/** A message whose lease ran out runs alone. crash.long.test.ts has a process that really exits. */
import { expect, test } from 'vitest';
import { numbered } from '../support/service.ts';
import { outage, pass, useFakeClock, wait } from '../support/wired-client.ts';
import { never, open, stopAfter } from '../support/wired-worker.ts';

useFakeClock();

async function openWithSuspects(configuration = {}) {
  const service = await open(0, configuration);
  const { add, pull, call } = service;
  const running = new Set();
  /** For each run of a suspect: the other handlers at its start, and the other leases. */
  const company = [];
  const done = [];
  return {
    ...service,
    company,
    done,
    /** Adds messages, and lets their leases run out. */
    async addSuspects(messages, timeouts = 1) {
      await add(...messages.map((each) => ({ score: 1, ...each })));
      for (let left = timeouts; left > 0; left--) {
        await pull({ queue: undefined, queue_prefix: 'q', max_score: 1, ack_deadline_ms: 1 });
        await pass(1);
      }
    },
    async handler({ id, timeouts, payload }, job) {
      const others = running.size;
      running.add(id);
      if (timeouts > 0) {
        const { queues } = await call('list-queues');
        company.push(others + queues.reduce((sum, { leased }) => sum + leased, -1));
      }
      await (payload.hangs ? never() : wait(payload.ms ?? 100));
      running.delete(id);
      done.push(id);
      job.done();
    },
  };
}

const healthy = (count: number, payload = {}) =>
  numbered(count, (n) => ({ id: `ok${n}`, payload }));
const BY_PREFIX = { queue: undefined, queuePrefix: 'q' };

test.each([
  ['one queue', () => 'q', {}],
  ['a prefix', (n) => `q::${n % 7}`, BY_PREFIX],
])(
  '50 suspects in %s run one by one, for a pull each, and then it is at full speed',
  async (_, queueOf, scope) => {
    const { work, add, addSuspects, handler, company, done, sent } = await openWithSuspects();
    await addSuspects(numbered(50, (n) => ({ queue: queueOf(n) })));
    await add(...healthy(200).map((each, n) => ({ ...each, queue: queueOf(n) })));
    await stopAfter(50 * 100 + 4 * 100 + 50, work(handler, { concurrency: 50, ...scope }));
    expect([done.length, company]).toEqual([250, Array(50).fill(0)]);
    expect(sent('release').flatMap(({ messages }) => messages)).toHaveLength(49);
    expect(sent('pull').filter(({ maxScore }) => maxScore).length).toBeLessThanOrEqual(49 + 7);
  },
);

test('it waits for the handlers and settles of every worker in the process, and they wait for it', async () => {
  const { work, add, addSuspects, handler, company, done, network } = await openWithSuspects();
  network.answer = (name, proceed) => (name === 'ack-batch' ? wait(200).then(proceed) : undefined);
  await add(...healthy(20, { ms: 700 }).map((each) => ({ ...each, queue: 'other' })));
  const other = work(handler, { queue: 'other', concurrency: 4 });
  await addSuspects([{ id: 'suspect', payload: { ms: 5000 } }]);
  await stopAfter(20_000, work(handler));
  await stopAfter(0, other);
  expect([company, done.indexOf('suspect'), done.length]).toEqual([[0], 4, 21]);
});

test('it does not start until the release of the rest of its pull has been answered', async () => {
  const { work, add, addSuspects, handler, company, network, get } = await openWithSuspects();
  await addSuspects([{ id: 'suspect', payload: { ms: 5000 } }]);
  await add(...healthy(3));
  let failures = 2;
  network.answer = (name) => (name === 'release' && failures-- > 0 ? outage() : undefined);
  const worker = work(handler);
  await pass(2000);
  expect([company, await get('ok0')]).toMatchObject([[0], { state: 'ready', attempt: 0 }]);
  await stopAfter(0, worker);
});

test.each([
  [1, 'leased'],
  [2, 'ready'],
])('one with %i timeouts waits for running handlers as %s', async (timeouts, state) => {
  const { work, add, addSuspects, handler, company, get } = await openWithSuspects();
  await add(...healthy(1, { ms: 2900 }));
  const worker = work(handler);
  await pass(10);
  await addSuspects([{ id: 'suspect' }], timeouts);
  await pass(2500);
  expect(await get('suspect')).toMatchObject({ state, timeouts });
  await stopAfter(1000, worker);
  expect(company).toEqual([0]);
});

test('a rate limit that its release uses up does not keep it from running', async () => {
  const { work, add, addSuspects, handler, company, call } = await openWithSuspects();
  await add(
    ...healthy(200, { ms: 700 }).map((each, n) => ({ ...each, payload: { ms: 500 + n * 3 } })),
  );
  const worker = work(handler, { ...BY_PREFIX, concurrency: 3 });
  await pass(10);
  await addSuspects([{ queue: 'q::slow', id: 'suspect' }], 2);
  await call('edit-queue', {
    queue: 'q::slow',
    configuration: { rate_limit: 1, rate_window_ms: 10_000 },
  });
  await stopAfter(15_000, worker);
  expect(company).toEqual([0]);
});

test('a steady supply of long handlers does not starve it', async () => {
  const { work, add, addSuspects, handler, company } = await openWithSuspects();
  await add(...numbered(100, (n) => ({ delay_ms: n * 4000, payload: { ms: 20_000 } })));
  const worker = work(handler);
  await pass(30_000);
  await addSuspects([{ id: 'suspect' }]);
  await stopAfter(120_000, worker);
  expect(company).toEqual([0]);
});

test('a handler that hangs keeps suspects waiting, at no cost in attempts, and nothing else', async () => {
  const { work, add, addSuspects, handler, done, get, sent } = await openWithSuspects();
  await add({ id: 'stuck', payload: { hangs: true } });
  const worker = work(handler, { concurrency: 3 });
  await pass(10);
  await addSuspects(numbered(5));
  await add(...healthy(20));
  await pass(20_000);
  expect(done.toSorted()).toEqual(
    healthy(20)
      .map(({ id }) => id)
      .toSorted(),
  );
  expect(sent('pull').length).toBeLessThan(60);
  await stopAfter(0, worker, { graceMs: 0 });
  expect(await get('m0')).toMatchObject({ state: 'ready', attempt: 1 });
});

test('a suspect that hangs has the process to itself for ten leases only', async () => {
  const { work, add, addSuspects, handler, done } = await openWithSuspects();
  await addSuspects([{ id: 'stuck', payload: { hangs: true } }]);
  await add(...healthy(5));
  const worker = work(handler);
  await pass(29_000);
  expect(done).toEqual([]);
  await stopAfter(2000, worker, { graceMs: 0 });
  expect(done).toHaveLength(5);
});

test('a handler that is stuck and has lost its lease is not waited for past ten leases', async () => {
  const { work, add, handler, done, network } = await openWithSuspects();
  await add({ id: 'a' });
  network.answer = (name) => (name === 'extend' ? outage() : undefined);
  const worker = work((message, job) => (message.attempt === 1 ? never() : handler(message, job)));
  await pass(4000);
  network.answer = () => undefined;
  await stopAfter(30_000, worker, { graceMs: 0 });
  expect(done).toEqual(['a']);
});

test('a stop releases one that is waiting its turn', async () => {
  const { work, add, addSuspects, handler, done, get } = await openWithSuspects();
  await add(...healthy(1, { ms: 4000 }));
  const worker = work(handler);
  await pass(10);
  await addSuspects([{ id: 'suspect' }]);
  await stopAfter(2500, worker);
  expect([done, await get('suspect')]).toMatchObject([['ok0'], { state: 'ready', attempt: 1 }]);
});

test('isolateAfterTimeouts lets them run together after an ordinary crash', async () => {
  const { work, addSuspects, handler, done } = await openWithSuspects();
  await addSuspects(numbered(10));
  await stopAfter(50, work(handler, { isolateAfterTimeouts: 2 }));
  expect(done).toHaveLength(10);
});
