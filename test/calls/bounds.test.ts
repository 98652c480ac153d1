/** No slow engine, backlog or large record harms the healthy messages. */
import { expect, test, vi } from 'vitest';
import { LIMITS } from '#contract';
import { engineDown, QUEUE_LIMIT, runTask, STEP_LIMIT } from '#core';
import { around } from '../support/faults.ts';
import { claimOf, numbered, onEachStack, openService, SUCCESS } from '../support/service.ts';

const WIDEST = '\x01'.repeat(LIMITS.breakpointBytes);

/** A call to storage that fails after several leases of 3 seconds, while others pull from "q" in vain. */
function silenceOn({ context, advance, pull }) {
  const sleeps = new Set<() => void>();
  context.sleep = (ms, signal) =>
    new Promise((resolve) => {
      const wake = () => resolve(sleeps.delete(wake) && advance(ms));
      sleeps.add(wake);
      signal.addEventListener('abort', () => sleeps.delete(wake));
    });
  return async () => {
    for (let halfLeases = 0; halfLeases < 5; halfLeases++) {
      await vi.waitUntil(() => sleeps.size > 0, { interval: 1, timeout: 60_000 });
      expect(await pull()).toEqual([]);
      [...sleeps][0]();
    }
    throw engineDown('storage', 'silent');
  };
}

onEachStack((open) => {
  test('a pull that waits for storage past its lease uses no attempt, and keeps others off', async () => {
    const service = await open();
    const { add, call, post, pullOne, context } = service;
    await call('edit-queue', { queue: 'q', configuration: { max_attempts: 1 } });
    await add({ id: 'a' });
    around(context.storage, 'readMessages', silenceOn(service));
    expect((await post('pull', { queue: 'q', ack_deadline_ms: 3000 })).status).toBe(503);
    expect(await pullOne()).toMatchObject({ id: 'a', attempt: 1, timeouts: 0 });
  });

  test('nor does a pull that waits for storage to repair another entry', async () => {
    const service = await open();
    const { add, post, pullOne, context } = service;
    await add({ id: 'a' }, { id: 'gone' });
    await context.storage.delete([{ queue: 'q', id: 'gone' }]);
    around(context.storage, 'readRecords', silenceOn(service));
    expect((await post('pull', { queue: 'q', amount: 2, ack_deadline_ms: 3000 })).status).toBe(503);
    expect(await pullOne()).toMatchObject({ id: 'a', attempt: 1, timeouts: 0 });
  });

  test.each([{ queue: 'q' }, { queue: null, queue_prefix: 'q' }])(
    'of more locks than a step takes, the lowest score comes first by %j',
    async (scope) => {
      const { add, advance, pullIds } = await open();
      await add(...numbered(STEP_LIMIT + 5, () => ({ delay_ms: 1 })), {
        id: 'urgent',
        score: 1,
        delay_ms: 2,
      });
      advance(2);
      expect(await pullIds({ ...scope, max_score: 5 })).toEqual(['urgent']);
    },
  );

  test('every call gets through messages with the widest breakpoints', async () => {
    const { add, call, pull, advance, run, loseCache, count } = await open();
    await add(
      ...numbered(12, () => ({ breakpoint: WIDEST, delay_ms: 1 })),
      ...numbered(50, (n) => ({ id: n })),
    );
    await loseCache();
    await run('recovery');
    advance(1);
    const listed = [];
    for (let cursor: string | null | undefined; cursor !== null; ) {
      const page = await call('list-messages', { queue: 'q', cursor });
      listed.push(...page.messages);
      cursor = page.cursor;
    }
    expect(new Set(listed.map(({ id }) => id)).size).toBe(62);

    const held = [];
    for (let some = await pull(); some.length > 0; some = await pull()) held.push(...some);
    expect(held.filter(({ breakpoint }) => breakpoint === WIDEST)).toHaveLength(12);
    const { results } = await call('ack-batch', { messages: held.map(claimOf) });
    expect(results).toMatchObject(Array(62).fill(SUCCESS));
    await call('edit-queue', { queue: 'q', configuration: { max_elements: 3 } });
    expect([(await run('max-elements')).handled, await count()]).toEqual([59, 3]);
    expect(await call('purge', { queue: 'q' })).toEqual({ removed: 3, done: true });
  });

  test('a task takes many queues in each step', async () => {
    const { add, advance, run, context, count } = await open();
    await add(...numbered(QUEUE_LIMIT + 50, (n) => ({ queue: `q::${n}`, ttl_minutes: 1 })));
    advance(60_000);
    const steps = vi.spyOn(context.cache.upkeep, 'markExpired');
    expect([(await run('ttl')).handled, await count('')]).toEqual([QUEUE_LIMIT + 50, 0]);
    expect(steps).toHaveBeenCalledTimes(2);
  });
});

test('a pull that runs out of time for a backlog says that more is due now', async () => {
  const { add, advance, call, context, now } = await openService();
  await add(...numbered(2 * STEP_LIMIT + 1, () => ({ delay_ms: 1 })));
  advance(1);
  around(context.cache.leases, 'lease', (proceed) => proceed().finally(() => advance(5000)));
  const { messages, next_due_at_ms } = await call('pull', { queue: 'q', max_score: 5 });
  expect(messages).toEqual([]);
  expect(next_due_at_ms).toBeLessThanOrEqual(now());
});

test('the check before an eviction goes on in the next run, and a large queue then rests', async () => {
  const { add, call, context, run, count, advance } = await openService();
  const limit = 2 * STEP_LIMIT;
  await add(...numbered(limit + 2));
  await call('edit-queue', { queue: 'q', configuration: { max_elements: limit } });
  const reads = vi.spyOn(context.storage, 'readRecords');
  await runTask(context, 'max-elements', () => reads.mock.calls.length === 0);
  expect(await count()).toBe(limit + 2);
  await run('max-elements');
  expect([await count(), reads.mock.calls.flat(2).length]).toEqual([limit, limit + 2]);

  await add({ id: 'more' });
  expect((await run('max-elements')).handled).toBe(0);
  advance(61_000);
  expect((await run('max-elements')).handled).toBe(1);
});
