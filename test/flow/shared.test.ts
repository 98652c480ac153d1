/** What a prefix's queues share: limits, and a lock. */
import { expect, test } from 'vitest';
import { failNext } from '../support/faults.ts';
import { claimOf, numbered, onEachStack, START_MS } from '../support/service.ts';

const queue_prefix = 's';

onEachStack((openService) => {
  /** Each queue holds `each` messages. */
  async function open(configuration, queues = 3, each = 5) {
    const service = await openService();
    const configure = (changes) =>
      service.call('edit-queue', { queue_prefix, configuration: changes });
    await configure(configuration);
    await service.add(...numbered(queues * each, (n) => ({ queue: `s::${n % queues}` })));
    const pull = (request = {}) =>
      service.call('pull', { ...(!request.queue && { queue_prefix }), amount: 100, ...request });
    const taken = async (request?) => (await pull(request)).messages;
    const rowOf = async (queue = 's::0') =>
      (await service.call('list-queues', { queue })).queues[0];
    return { ...service, configure, pull, taken, rowOf };
  }

  test.each([
    { shared_rate_limit: 7, shared_rate_burst: 7, shared_rate_window_ms: 1e9 },
    { shared_max_in_flight: 7 },
  ])('%j holds across pulls of both kinds at once', async (limit) => {
    const { taken } = await open(limit, 10);
    const pulls = numbered(20).map((_, n) =>
      taken({ amount: 2, queue: n % 2 ? `s::${n % 10}` : undefined }),
    );
    expect((await Promise.all(pulls)).flat()).toHaveLength(7);
  });

  test("they come on top of each queue's own, and count leases from before the edit", async () => {
    const { taken, configure, ack } = await open({ max_in_flight: 1 }, 5);
    const [first] = await taken({ amount: 2 });
    await configure({ shared_max_in_flight: 3 });
    expect([(await taken()).length, await taken({ queue: 's::4' })]).toEqual([1, []]);
    await ack(first);
    expect(await taken()).toHaveLength(1);
  });

  test.each([{ shared_rate_limit: 1, shared_rate_window_ms: 9 }, { shared_max_in_flight: 1 }])(
    'under %j every queue gets its turn, however many pulls are refused',
    async (limit) => {
      const { taken, ack, advance } = await open(limit, 5);
      const order = [];
      for (let round = 0; round < 10; round++) {
        const [delivery] = (await Promise.all([taken(), taken({ amount: 1 }), taken()])).flat();
        order.push(delivery.queue);
        await ack(delivery);
        advance(10);
      }
      expect([new Set(order.slice(0, 5)).size, new Set(order.slice(5)).size]).toEqual([5, 5]);
    },
  );

  test.each(['rate', 'shared_rate'])(
    'a %s_burst of 1 lets no window hold more than the limit',
    async (kind) => {
      const { taken, advance, now } = await open(
        { [`${kind}_limit`]: 3, [`${kind}_burst`]: 1 },
        1,
        9,
      );
      const times = [];
      for (const ms of [0, 333, 1, 333, 1, 333, 1, 5000, 1]) {
        advance(ms);
        times.push(...(await taken()).map(() => now() - START_MS));
      }
      expect(times).toEqual([0, 334, 668, 1002, 6002]);
    },
  );

  test.each([
    [
      { shared_rate_limit: 1, shared_rate_burst: 1, shared_rate_window_ms: 700 },
      {},
      'shared_rate_limit',
    ],
    [{ shared_max_in_flight: 1 }, null, 'shared_max_in_flight'],
    [{}, { lock_prefix_ms: 700 }, 'prefix_lock'],
  ])('%j with a settle of %j holds every pull until its time', async (limit, settle, held_by) => {
    const { taken, pull, ack, advance, rowOf } = await open(limit);
    const [delivery] = await taken({ queue: 's::2', amount: 1, ack_deadline_ms: 700 });
    if (settle) await ack(delivery, settle);
    advance(699);
    for (const request of [{}, { queue: 's::0' }])
      expect(await pull(request)).toMatchObject({ messages: [], next_due_at_ms: START_MS + 700 });
    expect(await pull({ queue: 's::empty' })).toMatchObject({ next_due_at_ms: null });
    expect(await rowOf()).toMatchObject({ held_by, held_until_ms: START_MS + 700 });
    advance(1);
    expect(await taken({ queue: 's::0', amount: 1 })).toHaveLength(1);
  });

  test('a lease from before the limit frees its place when it ends, with no housekeeper', async () => {
    const { taken, configure, advance, rowOf } = await open({});
    await taken({ queue: 's::2', amount: 2, ack_deadline_ms: 50 });
    await configure({ shared_max_in_flight: 2 });
    advance(50);
    expect(await rowOf()).toMatchObject({ held_by: null });
    expect(await taken()).toHaveLength(2);
  });

  test('a pull that fails gives its share back', async () => {
    const { taken, context } = await open({
      shared_rate_limit: 2,
      shared_rate_burst: 2,
      shared_max_in_flight: 2,
    });
    failNext(context.storage, 'readMessages');
    await expect(taken()).rejects.toThrow('503');
    expect(await taken()).toHaveLength(2);
  });

  test('they bind through the loss of Redis', async () => {
    const { taken, loseCache } = await open({ shared_max_in_flight: 2 });
    await loseCache();
    expect([(await taken()).length, (await taken({ queue: 's::2' })).length]).toEqual([2, 0]);
  });

  test('a lock shows, outlasts a purge, and is lifted at its own level', async () => {
    const { taken, call, rowOf, add } = await open({}, 1);
    const unlock = async (scope) => (await call('unlock-queue', scope)).success;
    const [delivery] = await taken({ amount: 1 });
    await call('release', {
      messages: [{ ...claimOf(delivery), lock_queue_ms: 50, lock_prefix_ms: 90 }],
    });
    await call('purge', { queue_prefix });
    await add({ queue: 's::0', id: 'a' });
    expect(await rowOf()).toMatchObject({ held_by: 'prefix_lock', held_until_ms: START_MS + 90 });
    expect([await unlock({ queue_prefix }), await unlock({ queue_prefix }), await taken()]).toEqual(
      [true, false, []],
    );
    expect(await rowOf()).toMatchObject({ held_by: 'queue_lock', held_until_ms: START_MS + 50 });
    expect([await unlock({ queue: 's::0' }), await unlock({ queue: 's::0' })]).toEqual([
      true,
      false,
    ]);
    expect(await taken()).toHaveLength(1);
  });

  test('a row counts the parked, and has the minute of the last pull of either kind', async () => {
    const { taken, rowOf, advance, nack, configure } = await open({}, 2);
    expect((await rowOf()).last_pull_at_ms).toBeNull();
    advance(61_000);
    await nack((await taken({ queue: 's::0', amount: 1 }))[0], { park: true });
    expect([await rowOf(), await rowOf('s::1')]).toMatchObject([
      { locked: 1, parked: 1, last_pull_at_ms: START_MS + 60_000 },
      { parked: 0, last_pull_at_ms: null },
    ]);
    await configure({ paused: true });
    advance(60_000);
    await taken();
    expect((await rowOf('s::1')).last_pull_at_ms).toBe(START_MS + 120_000);
  });

  test('a single queue cannot set one', async () => {
    const { post } = await openService();
    const { reply } = await post('edit-queue', {
      queue: 's::0',
      configuration: { shared_rate_limit: 1 },
    });
    expect(reply.error.field).toBe('configuration.shared_rate_limit');
  });
});
