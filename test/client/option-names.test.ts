/** A misspelt option is refused with the nearest name, before anything is sent. */
import { expect, test, vi } from 'vitest';
import { Deckard } from '#client';
import { useFakeClock } from '../support/wired-client.ts';
import { open, stopAfter } from '../support/wired-worker.ts';

useFakeClock();

const refusalFor = (nearest: string) => ({
  code: 'invalid_argument',
  message: expect.stringContaining(`the nearest known one is ${nearest}`),
});
const queue = 'q';
const messages = [{ queue, id: 'a' }];

test.each([
  ['the constructor', () => new Deckard({ tokn: 'a' }), 'token'],
  ['a call', (deckard) => deckard.pull({ queue }, { timeout: 5 }), 'timeoutMs'],
  ['info', (deckard) => deckard.info({ retry: 0 }), 'retries'],
  ['a listing', (deckard) => deckard.listQueues({}, { signl: undefined }).next(), 'signal'],
  ["add's request", (deckard) => deckard.add({ messages, ifExist: 'skip' }), 'ifExists'],
  ['add', (deckard) => deckard.add(messages, { progress() {} }), 'onProgress'],
  ['purge', (deckard) => deckard.purge({ queue }, { progress() {} }), 'onProgress'],
  ['why', (deckard) => deckard.why({ queue, ID: 'a' }).next(), 'id'],
  ["export's request", (deckard) => deckard.export({ queue_prefix: 'q' }).next(), 'queuePrefix'],
  ['export', (deckard) => deckard.export({}, { unreadable() {} }).next(), 'onUnreadable'],
  ['restore', (deckard) => deckard.restore([], { nameof() {} }), 'nameOf'],
  [
    'the reader',
    (deckard) =>
      deckard.readDeadLetters({ queuePrefix: queue, reader: 'r', filters: {} }, () => {}),
    'filter',
  ],
  [
    "reconcile's request",
    (deckard) => deckard.reconcile({ queue, messages, dryrun: true }),
    'dryRun',
  ],
  [
    'reconcile',
    (deckard) => deckard.reconcile({ queue, messages }, { progress() {} }),
    'onProgress',
  ],
  ['work', (deckard) => deckard.work({ queue, concurency: 1 }, () => {}), 'concurrency'],
  ['lambdaWorker', (deckard) => deckard.lambdaWorker({ handleMs: 1 }, () => {}), 'handlerMs'],
])('%s', async (_, use, nearest) => {
  const fetch = vi.fn();
  await expect(async () => use(new Deckard({ fetch }))).rejects.toMatchObject(refusalFor(nearest));
  expect(fetch).not.toHaveBeenCalled();
});

test('stop, which also refuses a bare number', async () => {
  const worker = (await open(0)).work(() => {});
  expect(() => worker.stop({ grace: 5 })).toThrow('the nearest known one is graceMs');
  expect(() => worker.stop(5)).toThrow('must be an object, with any of graceMs');
  await stopAfter(0, worker);
});

test.each([
  ...['done', 'remove', 'again', 'retry', 'defer'].map((verdict) => [verdict, []]),
  ...['park', 'deadLetter'].map((verdict) => [verdict, ['why']]),
])('job.%s', async (verdict, before) => {
  const { work } = await open(1, { backoff_ms: 1e6 });
  const onError = vi.fn();
  await stopAfter(
    10,
    work((_, job) => job[verdict](...before, { breakPoint: 'b' }), { onError }),
  );
  expect(onError.mock.calls).toMatchObject([[refusalFor('breakpoint'), { id: 'm0' }]]);
});
