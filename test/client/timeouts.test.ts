/** What workers see after leases have run out. crash.long.test.ts has processes that really exit. */
import { expect, test, vi } from 'vitest';
import { pass, useFakeClock } from '../support/wired-client.ts';
import { open, stopAfter } from '../support/wired-worker.ts';

useFakeClock();

/** A queue "q" of 40 messages whose leases have run out this often. Each handler runs until it is told to end. */
async function openAfterTimeouts(timeouts: number) {
  const service = await open(40);
  for (let left = timeouts; left > 0; left--) {
    expect(await service.pull({ amount: 40, ack_deadline_ms: 1 })).toHaveLength(40);
    await pass(1);
  }
  const running = new Map();
  const handler = ({ id }) =>
    new Promise((end) => running.set(id, end)).then(() => running.delete(id));
  const start = (queue: string) => service.work(handler, { queue, concurrency: 50 });
  const endAll = () => running.forEach((end) => void end());
  return { ...service, running, start, endAll };
}

const until = (check: () => unknown) => vi.waitFor(check, { timeout: 10_000, interval: 20 });

test('40 that timed out together come back together, and hold up no other queue of the process', async () => {
  const { add, start, running, endAll, count, sent } = await openAfterTimeouts(1);
  const workers = [start('q'), start('other')];
  await until(() => expect(running.size).toBe(40));
  await add({ queue: 'other', id: 'beside' });
  await until(() => expect(running.has('beside')).toBe(true));
  expect(running.size).toBe(41);

  endAll();
  const summaries = [await stopAfter(0, workers[0]), await stopAfter(0, workers[1])];
  expect(summaries).toMatchObject([{ settled: 40 }, { settled: 1 }]);
  expect([await count(), await count('other'), sent('release')]).toEqual([0, 0, []]);
});

test('after a second timeout they run one at a time, and healthy messages run beside that one', async () => {
  const { add, start, running, endAll, count } = await openAfterTimeouts(2);
  await add({ id: 'healthy' }, { queue: 'other', id: 'beside' });
  const workers = [start('q'), start('other')];
  await until(() => expect(running.has('healthy') && running.has('beside')).toBe(true));
  expect(running.size).toBe(3);

  let mostAtOnce = 0;
  for (let rounds = 0; rounds < 1000 && (await count()) > 0; rounds++) {
    endAll();
    await pass(200);
    mostAtOnce = Math.max(mostAtOnce, running.size);
  }
  expect([mostAtOnce, await count()]).toEqual([1, 0]);
  for (const worker of workers) await stopAfter(0, worker);
});
