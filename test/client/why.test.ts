import { expect, test } from 'vitest';
import { pass, useFakeClock, wiredClient } from '../support/wired-client.ts';

useFakeClock();

const key = { queue: 'q::1', id: 'a' };
const settled =
  (request) =>
  async ({ pullOne, nack }) =>
    nack(await pullOne({ queue: 'q::1' }), request);
const deferred =
  (request) =>
  async ({ pullOne, call }) => {
    const { receipt } = await pullOne({ queue: 'q::1' });
    await call('release', { messages: [{ ...key, receipt, lock_ms: 2000, ...request }] });
  };
const failedOnSchedule = (configuration, request) => async (it) => {
  await it.configure(configuration);
  await it.add({ ...key, schedule: { cron: '0 2 * * *' } });
  await settled({ reason: '503', ...request })(it);
};
const limited =
  (configuration) =>
  async ({ configure, add, pullOne }) => {
    await configure(configuration);
    await add({ queue: 'q::1', id: 'b', score: 1 });
    await pullOne({ queue: 'q::1', ack_deadline_ms: 5000 });
  };

const CASES = [
  ['no_worker', 'start_worker', /no worker has pulled from the queue yet/, () => {}],
  [
    'no_worker',
    'start_worker',
    /no worker has pulled from the queue for 1[01]m/,
    (it) => settled({})(it).then(() => pass(600_000)),
  ],
  ['in_line', null, /workers are pulling, and have 1 ready/, settled({})],
  [
    'leased',
    null,
    /attempt 1, with a lease until .*Z, in 5m/,
    ({ pullOne }) => pullOne({ queue: 'q::1' }),
  ],
  [
    'locked',
    'run_now',
    /failed \(503\), and waits for its retry at .*, in 2s/,
    settled({ lock_ms: 2000, reason: '503' }),
  ],
  [
    'slot',
    'run_now',
    /waits for its next run at .*T02:00:00Z/,
    ({ add }) => add({ ...key, schedule: { cron: '0 2 * * *' }, reschedule: true }),
  ],
  ['locked', 'run_now', /put it off \(429\) until .*, in 2s/, deferred({ reason: '429' })],
  [
    'locked',
    'run_now',
    /put it off until/,
    (it) => settled({ reason: '503' })(it).then(() => deferred({})(it)),
  ],
  [
    'queue_lock',
    'unlock',
    /locked the queue.* put it off \(429\)/,
    deferred({ reason: '429', lock_queue_ms: 9000 }),
  ],
  [
    'slot',
    'run_now',
    /last run failed \(503\) and will not be retried.*T02:00:00Z/,
    failedOnSchedule({ max_attempts: 1 }, {}),
  ],
  [
    'slot',
    'run_now',
    /last run failed \(503\) and will not be retried.*T02:00:00Z/,
    failedOnSchedule({}, { lock_ms: 2e8 }),
  ],
  [
    'locked',
    'run_now',
    /failed \(503\), and waits for its retry/,
    failedOnSchedule({}, { lock_ms: 1 }),
  ],
  [
    'expires_first',
    'run_now',
    /would run at .*, but expires before that/,
    ({ add }) => add({ ...key, delay_ms: 1e7, ttl_minutes: 60, reschedule: true }),
  ],
  [
    'locked',
    null,
    /run out 2 times in a row.*waits for its turn to run alone, and tries again at/,
    async ({ add, pull }) => {
      await add({ queue: 'q::1', id: '0', score: 1 });
      for (const ack_deadline_ms of [1, 1, 60_000]) {
        await pull({ queue: 'q::1', ack_deadline_ms });
        await pass(1);
      }
    },
  ],
  ['parked', 'run_now', /is parked \(revoked\)/, settled({ park: true, reason: 'revoked' })],
  [
    'dead_letter',
    'redrive',
    /dead-lettered 0s ago \(gone\)/,
    settled({ dead_letter: true, reason: 'gone' }),
  ],
  [
    'held_for_log',
    'make_room',
    /waits for room/,
    (it) => it.configure({ dlq_max_bytes: 1 }).then(() => settled({ dead_letter: true })(it)),
  ],
  ['absent', 'add', /no such message or dead letter/, settled({ remove_message: true })],
  [
    'absent',
    'add',
    /finished in the last 1h, only an add with reschedule/,
    (it) =>
      it.configure({ remember_ms: 3_600_000 }).then(() => settled({ remove_message: true })(it)),
  ],
  [
    'no_worker',
    'start_worker',
    /for 1[01]m.*may be busy with the 1 leased/,
    async ({ add, pullOne }) => {
      await add({ queue: 'q::1', id: 'b', score: 1 });
      await pullOne({ queue: 'q::1', ack_deadline_ms: 3_600_000 });
      await pass(600_000);
    },
  ],
  [
    'paused',
    'resume',
    /^The queue is paused/,
    ({ call }) => call('edit-queue', { queue: 'q::1', configuration: { paused: true } }),
  ],
  [
    'paused',
    'resume_prefix',
    /whole prefix is paused/,
    ({ configure }) => configure({ paused: true }),
  ],
  [
    'queue_lock',
    'unlock',
    /locked the queue, until .*, in 1d/,
    settled({ lock_ms: 5, lock_queue_ms: 86_400_000 }),
  ],
  ['prefix_lock', 'unlock_prefix', /locked the whole prefix/, settled({ lock_prefix_ms: 9000 })],
  ['rate_limit', 'raise', /used up its rate limit, until .*, in 1s/, limited({ rate_limit: 1 })],
  ['shared_rate_limit', 'raise', /shared rate limit/, limited({ shared_rate_limit: 1 })],
  [
    'max_in_flight',
    'raise',
    /until a worker settles one, or the first ends at .*, in 5s/,
    limited({ max_in_flight: 1 }),
  ],
  ['shared_max_in_flight', 'raise', /together/, limited({ shared_max_in_flight: 1 })],
];

async function answers({ deckard }, question) {
  const all = [];
  for await (const each of deckard.why(question)) all.push(each);
  return all;
}

test.each(CASES)('%s, which %s would help', async (cause, remedy, sentence, bringAbout) => {
  const service = await wiredClient();
  await service.add(key, { queue: 'q::2', id: 'other' });
  await bringAbout(service);
  const expected = [{ id: 'a', cause, remedy, sentence: expect.stringMatching(sentence) }];
  expect(await answers(service, key)).toMatchObject(expected);
  expect(await answers(service, { queuePrefix: 'q', id: 'a' })).toMatchObject(expected);
  expect(await answers(service, { queue: key.queue })).toMatchObject([{ cause }]);
});

test("a prefix's queues are explained without a call for each", async () => {
  const service = await wiredClient();
  await service.add(key, { queue: 'q::2', id: 'a', delay_ms: 5 }, { queue: 'q::3', id: 'a' });
  await service.nack(await service.pullOne({ queue: 'q::3' }), { park: true });
  expect((await answers(service, { queuePrefix: 'q' })).map(({ cause }) => cause)).toEqual([
    'no_worker',
    'locked',
    'parked',
  ]);
  expect([service.sent('list-queues').length, service.sent('list-messages').length]).toEqual([
    1, 0,
  ]);
});

test('a used-up shared limit is not blamed for a queue with nothing ready', async () => {
  const service = await wiredClient();
  await service.configure({ shared_rate_limit: 1 });
  await service.add(key, { queue: 'q::2', id: 'a' });
  await settled({ park: true })(service);
  expect(await answers(service, { queuePrefix: 'q' })).toMatchObject([
    { cause: 'parked' },
    { cause: 'shared_rate_limit' },
  ]);
});

test('an id that is live in one queue and dead in another is told of in both', async () => {
  const service = await wiredClient();
  await service.add(key, { queue: 'q::2', id: 'a' });
  await settled({ dead_letter: true })(service);
  expect(await answers(service, { queuePrefix: 'q', id: 'a' })).toMatchObject([
    { queue: 'q::2', cause: 'no_worker' },
    { queue: 'q::1', cause: 'dead_letter' },
  ]);
});
