import { expect, test, vi } from 'vitest';
import { createApiHandler } from '#api';
import { eventOf, openService } from '../support/service.ts';

/** Sleeping moves the clock. `during` runs in each pause, and is told how long it has been. */
async function open(during = (_elapsedMs: number): unknown => undefined) {
  const service = await openService();
  const { context, now, advance } = service;
  const startMs = now();
  const elapsed = () => now() - startMs;
  context.sleep = async (ms) => advance(ms) ?? void (await during(elapsed()));
  return { ...service, elapsed, looks: vi.spyOn(context.cache.leases, 'lease').mock.calls };
}

test('an empty wait is capped at 20 seconds, and looks about twice a second', async () => {
  const { pull, elapsed, looks } = await open();
  expect(await pull({ wait_ms: 1e9 })).toEqual([]);
  expect([elapsed(), looks.length]).toEqual([20_000, 43]);
});

test('a message that is added ends the wait within half a second', async () => {
  const service = await open((ms) => ms >= 3000 && service.add({ id: 'a' }));
  expect(await service.pullIds({ wait_ms: 9000 })).toEqual(['a']);
  expect(service.elapsed()).toBeLessThan(3500);
});

test.each([{ queue: 'q' }, { queue: null, queue_prefix: 'q' }])(
  'a pull of %j wakes when a lock ends',
  async (scope) => {
    const { add, pullIds, elapsed } = await open();
    await add({ id: 'a', delay_ms: 1234 });
    expect(await pullIds({ ...scope, wait_ms: 9000 })).toEqual(['a']);
    expect(elapsed()).toBe(1234);
  },
);

test('locks that keep ending, with nothing in them for this pull, do not speed it up', async () => {
  const { add, pull, looks } = await open();
  await add(...Array.from({ length: 500 }, (_, n) => ({ id: n, score: 9, delay_ms: 10 * n })));
  await pull({ max_score: 1, wait_ms: 5000 });
  expect(looks.length).toBeLessThanOrEqual(14);
});

test("it returns well before Lambda's time is up", async () => {
  const { context, elapsed } = await open();
  const invocation = { getRemainingTimeInMillis: () => 10_000 - elapsed() };
  const reply = await createApiHandler(context)(
    eventOf('/v1/pull', { queue: 'q', wait_ms: 20_000 }),
    invocation,
  );
  expect([reply.statusCode, elapsed() < 6000]).toEqual([200, true]);
});
