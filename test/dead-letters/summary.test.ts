/** What the log tells of itself: its reasons, its readers, and what waits for it. */
import { expect, test } from 'vitest';
import { CLEANING, withLog } from '../support/dead-letters.ts';
import { failNext } from '../support/faults.ts';
import { claimOf, onEachStack, openService } from '../support/service.ts';

const KINDS = [
  (n: number) => `HTTP 503 for customer ${n}`,
  (n: number) => `HTTP 404 for customer ${n}`,
  (n: number) => `Timeout at ${new Date(n * 1e6).toISOString()}`,
];

async function killInTurns({ deliveries, call }, count: number, kindOf = (n: number) => n % 3) {
  for (let done = 0; done < count; done += 1000) {
    const messages = (await deliveries(Math.min(1000, count - done))).map((each, n) => ({
      ...claimOf(each),
      dead_letter: true,
      reason: KINDS[kindOf(done + n)](done + n),
    }));
    await call('nack-batch', { messages });
  }
}

onEachStack((openStack) => {
  const open = async (configuration = {}) => withLog(await openStack(), configuration);

  test('a summary groups what matches, commonest first, and each pattern is a filter', async () => {
    const log = await open();
    const { dlq, positions } = log;
    expect(await dlq('summary')).toEqual({ groups: [], matched: 0, examined: 0, done: true });
    await killInTurns(log, 30, (n) => [1, 2, 2, 0, 0, 0][n % 6]);
    await dlq('delete', { positions: [1] });
    expect(await dlq('summary')).toEqual({
      groups: [
        { pattern: 'HTTP 503 for customer *', count: 15, example: KINDS[0](3) },
        { pattern: 'Timeout at *', count: 10, example: KINDS[2](1) },
        { pattern: 'HTTP 404 for customer *', count: 4, example: KINDS[1](6) },
      ],
      matched: 29,
      examined: 29,
      done: true,
    });
    const reason_pattern = 'HTTP 404 for customer *';
    expect(await positions({ reason_pattern, through: 19 })).toEqual([7, 13, 19]);
    expect(await positions({ reason_pattern: 'HTTP .*' })).toEqual([]);
    const matched = async (filters) =>
      (await dlq('summary', { reason_contains: 'TIMEOUT', ...filters })).matched;
    expect([await matched({}), await matched({ ignore_case: true })]).toEqual([0, 10]);
    expect(await dlq('redrive', { reason_pattern })).toMatchObject({ redriven: 4 });
  });

  test('a log that holds messages back says so, even if it is empty', async () => {
    const { kill, stats, configure, call, run, advance } = await open({ dlq_max_bytes: 5000 });
    await kill(3, { queue: 'q::a', description: 'x'.repeat(6000) });
    expect(await stats()).toMatchObject({ entries: 0, held: 3, full: true });
    expect((await call('dlq/stats', { queue_prefix: 'other' })).held).toBe(0);
    expect((await call('list-queues')).queues).toMatchObject([{ locked: 3, parked: 0, dying: 3 }]);
    expect((await call('dlq/list-logs', { with_held: true })).logs).toEqual([
      { queue_prefix: 'q', entries: 0, held: 3 },
    ]);
    await configure({ dlq_max_bytes: 50_000 });
    expect(await stats()).toMatchObject({ held: 3, full: false });
    advance(60_000);
    await run('dead-letters');
    expect(await stats()).toMatchObject({ entries: 3, held: 0, full: false });
  });

  test('a log that drops is full too, and tells which reader cleans', async () => {
    const { kill, stats, openReader, now, context } = await open({
      dlq_max_bytes: 2000,
      dlq_full_policy: 'drop_newer',
    });
    await kill(5);
    await openReader('plain');
    await openReader('cleaner', CLEANING);
    expect(await stats()).toMatchObject({
      held: 0,
      full: true,
      readers: [false, true].map((cleans) => ({ cleans, last_seen_at_ms: now() })),
    });
    failNext(context.cache.logs, 'dyingQueues');
    expect(await stats()).toMatchObject({ held: null, entries: 2 });
  });
});

test('a long log is sampled evenly, also where its reasons take turns', async () => {
  const log = await withLog(await openService());
  await killInTurns(log, 20_000, (n) => (n < 15_000 ? n % 2 : 2));
  const { groups, ...rest } = await log.dlq('summary');
  expect(rest).toEqual({ matched: 10_000, examined: 10_000, done: false });
  expect(groups.map(({ count }) => Math.round(count / 50) * 50)).toEqual([3750, 3750, 2500]);
});
