import { expect, test } from 'vitest';
import { failNext, loseNextReply } from '../support/faults.ts';
import {
  claimOf,
  LEASE_LOST,
  NOT_FOUND,
  numbered,
  onEachStack,
  START_MS,
  SUCCESS,
} from '../support/service.ts';

const removed = (count: number) => ({
  ...SUCCESS,
  removal_response: { cache_removed: count, storage_removed: count },
});

onEachStack((open) => {
  async function delivered(message = {}) {
    const service = await open();
    await service.add({ id: 'a', score: 5, ...message });
    return { ...service, delivery: await service.pullOne({ ack_deadline_ms: 1000 }) };
  }

  test.each([
    ['ack', { score_subtract: 10 }, { score: START_MS - 10, state: 'ready', attempt: 0 }],
    ['ack', { lock_ms: 10, score_subtract: 5 }, { score: START_MS + 10, due_at_ms: START_MS + 10 }],
    ['nack', {}, { score: 0, state: 'ready', attempt: 1 }],
    ['nack', { lock_ms: 0.2 }, { score: 0, state: 'locked', due_at_ms: START_MS + 1 }],
  ])('%s %j gives %j, also once the cache is lost', async (settle, request, expected) => {
    const service = await delivered();
    expect(await service[settle](service.delivery, request)).toEqual({
      ...SUCCESS,
      removal_response: null,
    });
    expect(await service.get('a')).toMatchObject(expected);
    await service.loseCache();
    expect(await service.get('a')).toMatchObject(expected);
  });

  test('a retry sits where its score says', async () => {
    const { delivery, add, nack, advance, pullIds } = await delivered();
    await add({ id: 'b', score: 20 }, { id: 'c', score: 30 });
    await nack(delivery, { score: 25, lock_ms: 1000 });
    advance(2000);
    expect(await pullIds()).toEqual(['b', 'a', 'c']);
  });

  test('a repeat counts once, until the message is next delivered or gone', async () => {
    const { delivery, ack, nack, get, pullOne, loseCache } = await delivered();
    await ack(delivery);
    expect(await ack(delivery)).toMatchObject(SUCCESS);
    expect(await nack(delivery)).toMatchObject(LEASE_LOST);
    expect(await ack({ id: 'a' })).toMatchObject(LEASE_LOST);
    await loseCache();
    expect(await ack(delivery)).toMatchObject(SUCCESS);
    expect((await get('a')).diagnostics).toMatchObject({ acks: 1, nacks: 0 });
    const second = await pullOne();
    expect(await ack(delivery)).toMatchObject(LEASE_LOST);
    expect(await ack(second, { remove_message: true })).toEqual(removed(1));
    expect(await ack(second, { remove_message: true })).toMatchObject(NOT_FOUND);
  });

  test.each([failNext, loseNextReply])(
    'a repeat after a 503 reaches storage (%o)',
    async (fault) => {
      const { delivery, post, ack, get, loseCache, context } = await delivered();
      fault(context.storage, 'saveStates');
      expect((await post('ack', { ...claimOf(delivery), breakpoint: 'b' })).status).toBe(503);
      expect(await ack(delivery, { breakpoint: 'b' })).toMatchObject(SUCCESS);
      await loseCache();
      expect(await get('a')).toMatchObject({ breakpoint: 'b', diagnostics: { acks: 1 } });
    },
  );

  test("after a settle without a receipt, the holder's own is no repeat", async () => {
    const { delivery, ack } = await delivered();
    await ack({ id: 'a' });
    expect(await ack(delivery, { breakpoint: 'unsaved' })).toMatchObject(LEASE_LOST);
  });

  test('a late settle counts until the lease is taken back', async () => {
    const { delivery, advance, ack, pullOne, run } = await delivered();
    advance(5000);
    expect(await ack(delivery)).toMatchObject(SUCCESS);
    const second = await pullOne({ ack_deadline_ms: 1 });
    advance(1);
    await run('timeout');
    expect(await ack(second)).toMatchObject(LEASE_LOST);
  });

  test('a lease taken before the expiry can be settled, and the sweep waits for it', async () => {
    const { delivery, advance, keepHouse, ack, count } = await delivered({ ttl_minutes: 0.001 });
    advance(500);
    await keepHouse();
    expect(await ack(delivery)).toMatchObject(SUCCESS);
    await keepHouse();
    expect(await count()).toBe(0);
  });

  test('without a receipt, remove_message removes in any state and always succeeds', async () => {
    const { add, nack, count } = await delivered();
    await add({ id: 'ready' }, { id: 'locked', delay_ms: 50 });
    for (const id of ['a', 'ready', 'locked'])
      expect(await nack({ id }, { remove_message: true })).toEqual(removed(1));
    expect(await nack({ id: 'a' }, { remove_message: true })).toEqual(removed(0));
    expect(await count()).toBe(0);
  });

  test('a batch answers for each item, in order, across queues', async () => {
    const { add, pull, pullOne, advance, call, pullIds, run } = await open();
    await add(...numbered(5), ...numbered(4, () => ({ queue: 'other' })));
    const expired = await pullOne({ ack_deadline_ms: 1 });
    const live = [...(await pull()), ...(await pull({ queue: 'other' }))];
    advance(1);
    await run('timeout');
    const items = [live[0], expired, live[7], { id: 'unknown', receipt: 'r' }, ...live.slice(1, 7)];
    const { results } = await call('ack-batch', {
      messages: items.map((item) => ({ ...claimOf(item), remove_message: true })),
    });
    expect(results).toMatchObject([
      removed(1),
      LEASE_LOST,
      removed(1),
      NOT_FOUND,
      ...Array(6).fill(removed(1)),
    ]);
    expect([await pullIds(), await call('count')]).toEqual([[expired.id], { count: 1 }]);
  });

  test('one message named again and again in a batch acts as so many requests', async () => {
    const { delivery, call } = await delivered();
    const outright = { queue: 'q', id: 'a', remove_message: true };
    const own = claimOf(delivery);
    const { results } = await call('nack-batch', {
      messages: [own, own, { ...own, receipt: null }, outright, own, outright],
    });
    expect(results).toMatchObject([
      SUCCESS,
      SUCCESS,
      LEASE_LOST,
      removed(1),
      NOT_FOUND,
      removed(0),
    ]);
  });

  test('at the deadline, either the removal succeeds or the message comes again, never both', async () => {
    const { add, pull, advance, ack } = await open();
    await add(...numbered(200));
    const deliveries = await pull({ amount: 200, ack_deadline_ms: 1000 });
    const acks = [];
    const pulls = [];
    for (const [n, delivery] of deliveries.entries()) {
      acks.push(ack(delivery, { remove_message: true }));
      if (n === 100) advance(1000);
      if (n % 10 === 0) pulls.push(pull({ amount: 20 }));
    }
    const refused = (await Promise.all(acks)).flatMap(({ success }, n) =>
      success ? [] : [deliveries[n].id],
    );
    const again = [...(await Promise.all(pulls)).flat(), ...(await pull({ amount: 200 }))];
    expect(again.map(({ id }) => id).sort()).toEqual(refused.sort());
  });

  test('extend counts from now, and saves a breakpoint durably', async () => {
    const { delivery, advance, call, get, pull, loseCache } = await delivered();
    advance(900);
    const messages = [
      { ...claimOf(delivery), breakpoint: 'half' },
      { ...claimOf(delivery), receipt: 'x', breakpoint: 'no' },
      { ...claimOf(delivery), id: 'b' },
    ];
    expect(await call('extend', { messages, ack_deadline_ms: 500 })).toEqual({
      results: [SUCCESS, LEASE_LOST, NOT_FOUND],
    });
    advance(499);
    expect([await pull(), (await get('a')).due_at_ms]).toEqual([[], START_MS + 1400]);
    await loseCache();
    expect(await pull()).toMatchObject([{ breakpoint: 'half', score: 5 }]);
  });

  test('a heartbeat that lands after the ack is refused', async () => {
    const { delivery, ack, call, advance, pullIds } = await delivered();
    await ack(delivery, { lock_ms: 1000 });
    expect(await call('extend', { messages: [claimOf(delivery)] })).toEqual({
      results: [LEASE_LOST],
    });
    advance(1000);
    expect(await pullIds()).toEqual(['a']);
  });

  test('a lease outlasts any number of retries of an extend', async () => {
    const { delivery, post, ack, context, loseCache, get } = await delivered();
    for (let tries = 0; tries < 20; tries++) {
      failNext(context.storage, 'saveStates');
      await post('extend', { messages: [{ ...claimOf(delivery), breakpoint: 'half' }] });
    }
    expect(await ack(delivery)).toMatchObject(SUCCESS);
    await loseCache();
    expect(await get('a')).toMatchObject({ breakpoint: 'half', diagnostics: { acks: 1 } });
  });

  test('after more unsaved breakpoints than a trail holds, work resumes from the last saved', async () => {
    const { delivery, post, ack, context, pullOne } = await delivered({ breakpoint: 'saved' });
    for (const { id: breakpoint } of numbered(8)) {
      failNext(context.storage, 'saveStates');
      await post('extend', { messages: [{ ...claimOf(delivery), breakpoint }] });
    }
    expect((await post('ack', claimOf(delivery))).status).toBe(503);
    expect(await ack(delivery)).toMatchObject(LEASE_LOST);
    expect(await pullOne()).toMatchObject({ breakpoint: 'saved', diagnostics: { acks: 0 } });
  });

  test('release is as if the message had never been delivered', async () => {
    const { delivery, call, get, ack } = await delivered();
    expect(await call('release', { messages: [claimOf(delivery), claimOf(delivery)] })).toEqual({
      results: [SUCCESS, LEASE_LOST],
    });
    expect(await ack(delivery)).toMatchObject(LEASE_LOST);
    expect(await get('a')).toEqual({
      ...delivery,
      state: 'ready',
      attempt: 0,
      due_at_ms: null,
      receipt: null,
    });
  });
});
