import { expect, test } from 'vitest';
import { LIMITS } from '#contract';
import { failNext } from '../support/faults.ts';
import { numbered, onEachStack, openService, START_MS } from '../support/service.ts';

const LAMBDA_REPLY_BYTES = 6_000_000;

onEachStack((open) => {
  test('a lease lasts its deadline, and a timeout counts only as an attempt', async () => {
    const { add, pullOne, advance, call } = await open();
    await add({ id: 'a', score: 7 });
    const first = await pullOne({ ack_deadline_ms: 2000 });
    advance(1999);
    expect(await call('pull', { queue: 'q' })).toEqual({
      messages: [],
      next_due_at_ms: START_MS + 2000,
      now_ms: START_MS + 1999,
    });
    advance(1);
    const second = await pullOne();
    expect(second).toMatchObject({
      score: 0,
      attempt: 2,
      diagnostics: first.diagnostics,
      due_at_ms: START_MS + 302_000,
    });
    expect(second.receipt).not.toBe(first.receipt);
  });

  test('an idle queue has nothing due', async () => {
    expect(await (await open()).call('pull', { queue: 'q' })).toEqual({
      messages: [],
      next_due_at_ms: null,
      now_ms: START_MS,
    });
  });

  test('workers that pull at once never share a message or a receipt', async () => {
    const { add, pull } = await open();
    await add(...numbered(200));
    const messages = (await Promise.all(numbered(30).map(() => pull({ amount: 7 })))).flat();
    expect(messages).toHaveLength(200);
    for (const field of ['id', 'receipt'])
      expect(new Set(messages.map((each) => each[field])).size).toBe(200);
  });

  test('a reply fits Lambda even when escaped, and only what it holds is leased', async () => {
    const { add, post, pullIds } = await open();
    const large = numbered(16, (n) => ({ score: n + 1, string_payload: '"'.repeat(130_000) }));
    await add(...large.slice(0, 8));
    await add(...large.slice(8));
    const result = await post('pull', { queue: 'q', amount: 100 });
    expect(result.body.length).toBeLessThan(LIMITS.bodyBytes);
    expect(JSON.stringify(result.body).length).toBeLessThan(LAMBDA_REPLY_BYTES);
    const ids = [...result.reply.messages.map(({ id }) => id), ...(await pullIds())];
    expect(ids).toEqual(large.map(({ id }) => id));
  });

  test('a pull that cannot read storage is a 503, and gives its leases back', async () => {
    const { add, post, pullOne, context } = await open();
    await add({ id: 'a', score: 5 });
    failNext(context.storage, 'readMessages');
    expect(await post('pull', { queue: 'q' })).toMatchObject({
      status: 503,
      headers: { 'retry-after': '1' },
    });
    expect(await pullOne()).toMatchObject({ score: 5, attempt: 1 });
  });

  test('a recurring message comes exactly once a cycle, never early', async () => {
    const { add, pull, ack, advance, get } = await open();
    await add({ id: 'a' });
    for (let cycle = 0; cycle < 50; cycle++) {
      const deliveries = await pull();
      expect(deliveries).toHaveLength(1);
      await ack(deliveries[0], { lock_ms: 5 });
      advance(4);
      expect(await pull()).toEqual([]);
      advance(1 + (cycle % 2));
    }
    expect((await get('a')).diagnostics.acks).toBe(50);
  });
});

test('amount is capped, not refused', async () => {
  const { add, pull } = await openService();
  await add(...numbered(1001));
  expect(await pull({ amount: 1e12 })).toHaveLength(1000);
});

test('thousands of expired messages do not hide a live one', async () => {
  const { add, advance, pullIds } = await openService();
  await add(...numbered(5000, () => ({ score: 1, ttl_minutes: 1 })), { id: 'live', score: 2 });
  advance(60_000);
  expect(await pullIds({ amount: 1 })).toEqual(['live']);
});

test('content that grew behind the back of the cache still cannot overfill a reply', async () => {
  const { add, post, pull, context } = await openService();
  await add(...numbered(15));
  failNext(context.cache.entries, 'index');
  await post('add', {
    messages: numbered(15, () => ({ queue: 'q', description: 'x'.repeat(250_000) })),
  });
  expect([(await pull()).length, (await pull()).length]).toEqual([11, 4]);
});
