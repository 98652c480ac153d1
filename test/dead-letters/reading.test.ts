import { expect, test } from 'vitest';
import { LIMITS } from '#contract';
import { withLog } from '../support/dead-letters.ts';
import { onEachStack } from '../support/service.ts';

onEachStack((openService) => {
  const open = async (configuration?) => withLog(await openService(), configuration);

  test('list-logs pages by name through the logs that hold entries', async () => {
    const { call, kill, dlq } = await open();
    for (const [index, queue] of ['q', 'b::x', 'a'].entries()) await kill(index + 1, { queue });
    await dlq('delete', { positions: [1] });
    const { logs, cursor } = await call('dlq/list-logs', { limit: 2 });
    expect(logs).toEqual([
      { queue_prefix: 'a', entries: 3 },
      { queue_prefix: 'b', entries: 2 },
    ]);
    expect(await call('dlq/list-logs', { cursor })).toEqual({ logs: [], cursor: null });
  });

  test('an empty log reads as empty', async () => {
    const { dlq, stats } = await open();
    expect(await dlq('read')).toEqual({ entries: [], next: 0, done: true });
    expect(await stats()).toMatchObject({
      entries: 0,
      segments: 0,
      bytes: 0,
      max_bytes: 2 ** 30,
      oldest_at_ms: null,
    });
  });

  test('pages in order, and changes nothing', async () => {
    const { kill, dlq, stats, keepHouse, advance } = await open({ dlq_segment_entries: 2 });
    await kill(5);
    const before = await stats();
    const pageAfter = async (after) => {
      const { entries, next, done } = await dlq('read', { after, amount: 2 });
      return [entries.map(({ position }) => position), next, done];
    };
    expect(await Promise.all([0, 2, 4, 5, 9].map(pageAfter))).toEqual([
      [[1, 2], 2, false],
      [[3, 4], 4, false],
      [[5], 5, true],
      [[], 5, true],
      [[], 9, true],
    ]);
    advance(1e9);
    await keepHouse();
    expect(await stats()).toEqual({ ...before, entries: 5, segments: 3 });
  });

  test('filters by time, queue, cause and reason, which is plain text', async () => {
    const { kill, positions, advance, now } = await open({ max_attempts: 1 });
    await kill(1, {}, { reason: 'HTTP 500' });
    advance(10);
    const atMs = now();
    await kill(1, { queue: 'q::b' }, { reason: 'a.*(b', dead_letter: false });
    advance(10);
    await kill(1, {}, { reason: 'HTTP 503' });
    const filters = [
      { start_at_ms: atMs },
      { end_at_ms: atMs },
      { queue: 'q' },
      { cause: 'max_attempts' },
      { reason_contains: '.*(' },
      { reason_contains: 'HTTP', after: 1, amount: 1 },
    ];
    expect(await Promise.all(filters.map(positions))).toEqual([
      [2, 3],
      [1, 2],
      [1, 3],
      [2],
      [2],
      [3],
    ]);
  });

  test('returns fewer entries rather than more bytes', async () => {
    const { kill, post, dlq } = await open();
    for (const _ of [1, 2]) await kill(10, { string_payload: 'x'.repeat(250_000) });
    const { reply, body } = await post('dlq/read', { queue_prefix: 'q' });
    expect(body.length).toBeLessThan(LIMITS.bodyBytes);
    expect(reply).toMatchObject({ next: reply.entries.length, done: false });
    expect(await dlq('read', { after: reply.next })).toMatchObject({ next: 20, done: true });
  });

  test('a redrive requeues with content, breakpoint and counters, and starts the rest afresh', async () => {
    const { kill, dlq, pullOne, advance, now, entries, stats } = await open();
    await kill(1, { payload: { n: 1 }, ttl_minutes: 1, score: 5 }, { breakpoint: 'b' });
    advance(1e6);
    expect(await dlq('redrive', { positions: [1, 1, 7] })).toMatchObject({
      redriven: 1,
      skipped: [{ position: 7, why: 'not_found' }],
      done: true,
    });
    expect(await pullOne()).toMatchObject({
      payload: { n: 1 },
      breakpoint: 'b',
      diagnostics: { nacks: 1, consecutive_nacks: 0 },
      score: now(),
      attempt: 1,
      expires_at_ms: now() + 60_000,
    });
    expect(await entries()).toEqual([]);
    expect(await stats()).toMatchObject({ entries: 0, bytes: 0, oldest_at_ms: null });
    expect((await dlq('redrive', { positions: [1] })).skipped).toEqual([
      { position: 1, why: 'not_found' },
    ]);
  });

  test('a redrive leaves a live namesake alone, says so, and blocks nothing', async () => {
    const { kill, add, dlq, pull, positions, advance } = await open();
    await kill(2, { description: 'dead' });
    await add({ id: 'd0001', description: 'fresh' }, { id: 'other' });
    advance(1);
    expect(await dlq('redrive')).toEqual({
      redriven: 1,
      skipped: [{ position: 1, why: 'exists' }],
      next: 2,
      done: true,
    });
    expect((await pull()).map(({ description }) => description)).toEqual(['fresh', '', 'dead']);
    expect(await positions()).toEqual([1]);
  });

  test('of two entries for one message a redrive takes the newest, past an expired namesake', async () => {
    const { kill, add, dlq, get, advance } = await open();
    for (const description of ['first', 'second']) await kill(1, { id: 'a', description });
    await add({ id: 'a', ttl_minutes: 1 });
    advance(60_000);
    expect(await dlq('redrive')).toMatchObject({
      redriven: 1,
      skipped: [{ position: 1, why: 'exists' }],
    });
    expect(await get('a')).toMatchObject({ description: 'second' });
  });

  test('the newest entry that matches wins, even from a later page', async () => {
    const { kill, dlq, get } = await open();
    for (const reason of ['outage 1', 'outage 2', 'poison'])
      await kill(1, { id: 'a', description: reason }, { reason });
    const page = (after: number) => dlq('redrive', { reason_contains: 'outage', amount: 1, after });
    expect([await page(0), await page(1)]).toMatchObject([
      { redriven: 0, skipped: [{ position: 1, why: 'superseded' }], next: 1 },
      { redriven: 1 },
    ]);
    expect(await get('a')).toMatchObject({ description: 'outage 2' });
  });

  test.each([{}, { positions: [3, 1, 2] }])(
    'a redrive of %j keeps the order of the log',
    async (which) => {
      const { kill, dlq, pullIds } = await open();
      for (const id of ['z1', 'm2', 'a3']) await kill(1, { id });
      await dlq('redrive', which);
      expect(await pullIds()).toEqual(['z1', 'm2', 'a3']);
    },
  );

  test('a redrive takes filters, another queue and a spread; no positions means none', async () => {
    const { kill, dlq, pullIds, context, advance, positions } = await open();
    await kill(2, {}, { reason: 'outage' });
    await kill(1, {}, { reason: 'poison' });
    expect(await dlq('redrive', { positions: [] })).toMatchObject({ redriven: 0, skipped: [] });
    const draws = [0.25, 0.75];
    context.random = () => draws.shift() ?? 0;
    await dlq('redrive', { reason_contains: 'outage', to_queue: 'retry', spread_ms: 1000 });
    const seen = [];
    for (const ms of [249, 1, 500]) {
      advance(ms);
      seen.push(await pullIds({ queue: 'retry' }));
    }
    expect(seen).toEqual([[], ['d0001'], ['d0002']]);
    expect(await positions()).toEqual([3]);
  });

  test('deletes count each entry once, however many run together', async () => {
    const { kill, dlq, stats, positions, advance, now } = await open();
    await kill(6);
    advance(5);
    await kill(2);
    const { bytes } = await stats();
    const batches = [[1, 2, 2], [2, 3], [3, 4, 99], [5, 6], [0]];
    const replies = await Promise.all(batches.map((each) => dlq('delete', { positions: each })));
    expect(replies.reduce((sum, { deleted }) => sum + deleted, 0)).toBe(6);
    expect(await positions()).toEqual([7, 8]);
    expect(await stats()).toMatchObject({ entries: 2, bytes: bytes / 4, oldest_at_ms: now() });
  });

  test('tombstones at the start of a log go after a minute, with no reader', async () => {
    const { kill, dlq, run, advance, stored, stats } = await open();
    await kill(4);
    await dlq('delete', { positions: [1, 2, 4] });
    await run('dead-letters');
    advance(60_000);
    await run('dead-letters');
    expect(await stored()).toEqual([3, 4]);
    expect(await stats()).toMatchObject({ entries: 1, expired_events: 0, cleaned_events: 0 });
  });
});
