import { expect, test } from 'vitest';
import { failNext } from '../support/faults.ts';
import { claimOf, LEASE_LOST, numbered, onEachStack } from '../support/service.ts';

onEachStack((openService) => {
  async function open(configuration = {}) {
    const service = await openService();
    const configure = (changes) =>
      service.call('edit-queue', { queue: 'q', configuration: changes });
    await configure(configuration);
    /** How many messages a pull gets after each wait. */
    async function pulledAfter(...waits: number[]) {
      const counts = [];
      for (const ms of waits) counts.push(service.advance(ms) ?? (await service.pull()).length);
      return counts;
    }
    return { ...service, configure, pulledAfter };
  }

  test('an empty edit puts in force what an earlier one only stored', async () => {
    const { add, configure, pulledAfter, context } = await open();
    await add(...numbered(3));
    failNext(context.cache.settings, 'configure');
    await expect(configure({ max_in_flight: 1 })).rejects.toThrow('503');
    await configure({});
    expect(await pulledAfter(0)).toEqual([1]);
  });

  test('the bucket starts full, refills evenly, and saves up no more than it holds', async () => {
    const { add, pulledAfter } = await open({ rate_limit: 3, rate_burst: 3 });
    await add(...numbered(20));
    expect(await pulledAfter(0, 333, 1, 332, 1, 333, 90 * 86_400_000, 0)).toEqual([
      3, 0, 1, 0, 1, 1, 3, 0,
    ]);
  });

  test.each([{ rate_limit: 7, rate_burst: 7, rate_window_ms: 1e9 }, { max_in_flight: 7 }])(
    '%j holds across pulls at once',
    async (limit) => {
      const { add, pull } = await open(limit);
      await add(...numbered(60));
      const pulls = await Promise.all(Array.from({ length: 20 }, () => pull({ amount: 2 })));
      expect(pulls.flat()).toHaveLength(7);
    },
  );

  test('a new limit binds at once, and a lowered one costs no more than its own window', async () => {
    const { add, pulledAfter, configure } = await open({ rate_limit: 50, rate_burst: 50 });
    await add(...numbered(60));
    expect(await pulledAfter(0)).toEqual([50]);
    await configure({ rate_limit: 1, rate_burst: 1, rate_window_ms: 2000 });
    expect(await pulledAfter(1999, 1)).toEqual([0, 1]);
  });

  test.each(['rate_limit', 'lock_queue_ms', 'lock_queue_ms with no receipt'])(
    'emptying a queue does not lift %s',
    async (limit) => {
      const { add, pullOne, ack, pulledAfter, keepHouse, call } = await open({
        rate_limit: Number(limit === 'rate_limit'),
        rate_burst: 1,
      });
      await add({ id: 'a' });
      const delivery = {
        ...(await pullOne()),
        ...(limit.endsWith('receipt') && { receipt: null }),
      };
      await ack(delivery, {
        remove_message: true,
        lock_queue_ms: limit === 'rate_limit' ? 0 : 1000,
      });
      await keepHouse();
      expect((await call('list-queues')).queues).toEqual([]);
      await add({ id: 'b' });
      expect(await pulledAfter(999, 1)).toEqual([0, 1]);
    },
  );

  test('a longer window binds what was delivered under the shorter one', async () => {
    const { add, pulledAfter, configure } = await open({ rate_limit: 1, rate_burst: 1 });
    await add(...numbered(2));
    await pulledAfter(0);
    await configure({ rate_window_ms: 9000 });
    expect(await pulledAfter(1100, 0, 7900)).toEqual([0, 0, 1]);
  });

  test('a pull that fails does not use up the limit', async () => {
    const { add, pull, context } = await open({ rate_limit: 1 });
    await add({ id: 'a' });
    failNext(context.storage, 'readMessages');
    await expect(pull()).rejects.toThrow('503');
    expect(await pull()).toHaveLength(1);
  });

  test('a queue lock is not shortened by another, nor set by a refused or repeated settle', async () => {
    const { add, pull, ack, pulledAfter, advance } = await open();
    await add(...numbered(2));
    const [first, second] = await pull();
    expect(await ack({ ...first, receipt: 'x' }, { lock_queue_ms: 9000 })).toMatchObject(
      LEASE_LOST,
    );
    await ack(first, { lock_queue_ms: 1000 });
    await ack(second, { lock_queue_ms: 10 });
    advance(500);
    await ack(first, { lock_queue_ms: 1000 });
    expect(await pulledAfter(499, 1)).toEqual([0, 2]);
  });

  test('interval_ms locks an ack that has no lock of its own, and no nack', async () => {
    const { add, pull, ack, nack, get, now } = await open({ interval_ms: 900 });
    await add(...numbered(4));
    const [plain, scored, locked, failed] = await pull();
    await ack(plain);
    await ack(scored, { score: 5 });
    await ack(locked, { lock_ms: 7 });
    await nack(failed);
    expect(await Promise.all(numbered(4).map(({ id }) => get(id)))).toMatchObject([
      { due_at_ms: now() + 900, score: now() + 900 },
      { due_at_ms: now() + 900, score: 5 },
      { due_at_ms: now() + 7 },
      { state: 'ready' },
    ]);
  });

  test('backoff doubles up to its cap, less its jitter; a timeout takes none, and an ack resets it', async () => {
    const { add, pullOne, ack, nack, get, now, advance, context } = await open({
      backoff_ms: 100,
      backoff_max_ms: 1000,
    });
    await add({ id: 'a' });
    async function backoffWith(random: number) {
      context.random = () => random;
      await nack(await pullOne());
      const lockMs = (await get('a')).due_at_ms - now();
      advance(lockMs);
      return lockMs;
    }
    const locks = [await backoffWith(0), await backoffWith(0.9999)];
    await pullOne({ ack_deadline_ms: 1 });
    advance(1);
    locks.push(await backoffWith(0), await backoffWith(0), await backoffWith(0.5));
    await ack(await pullOne());
    expect([...locks, await backoffWith(0)]).toEqual([100, 161, 800, 1000, 900, 100]);
  });

  test('a paused queue still takes adds, extends and settles', async () => {
    const { add, pullOne, ack, call, configure, count } = await open();
    await add({ id: 'a' });
    const delivery = await pullOne();
    await configure({ paused: true });
    await add({ id: 'b' });
    expect((await call('extend', { messages: [claimOf(delivery)] })).results[0].success).toBe(true);
    await ack(delivery, { remove_message: true });
    expect([await pullOne(), await count()]).toEqual([undefined, 1]);
  });
});
