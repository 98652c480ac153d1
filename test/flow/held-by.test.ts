/** `held_by` and the pull agree, whatever has happened; and what a prefix shares leaves nothing behind. */
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Keyspace } from '#cache/memory/keyspace';
import { CACHE, onEach } from '../support/engines.ts';
import { claimOf, numbered, openService } from '../support/service.ts';

const QUEUES = ['s::a', 's::b', 's::c'];
const oneOf = fc.constantFrom;
const queue = oneOf(...QUEUES);
const lock = oneOf(0, 0, 0, 15, 40);
const own = {
  paused: oneOf(false, false, false, false, true),
  max_in_flight: oneOf(-1, -1, 1, 2),
  rate_limit: oneOf(-1, -1, 1, 3),
  rate_window_ms: oneOf(20, 70),
  rate_burst: oneOf(-1, 1),
};
const shared = {
  shared_max_in_flight: oneOf(-1, 1, 3),
  shared_rate_limit: oneOf(-1, 2),
  shared_rate_window_ms: oneOf(30),
  shared_rate_burst: oneOf(-1, 1, 4),
};
const step = fc.oneof(
  fc.record({ waitMs: oneOf(1, 10, 25) }),
  fc.record({ queue, amount: oneOf(1, 3), ack_deadline_ms: oneOf(10, 60) }),
  fc.record({ queue, amount: oneOf(1), ack_deadline_ms: oneOf(25) }),
  fc.record({ lock_queue_ms: lock, lock_prefix_ms: lock }),
  fc.record({ queue, configuration: fc.record(own) }),
  fc.record({ queue_prefix: oneOf('s'), configuration: fc.record({ ...own, ...shared }) }),
);

onEach([CACHE.memory, CACHE.redis], (openCache) => {
  test('a pull delivers exactly when nothing is said to hold its queue, and never before the time given', async () => {
    const seen = new Set();
    const property = fc.asyncProperty(
      fc.array(step, { minLength: 30, maxLength: 30 }),
      async (steps) => {
        const { add, call, advance, now } = await openService({ open: openCache });
        await add(...numbered(300, (n) => ({ queue: QUEUES[n % 3] })));
        const held = [];
        /** By queue: until when it is sure to be held, unless a setting changes. */
        const promised = new Map();
        for (const each of steps) {
          if (each.waitMs) advance(each.waitMs);
          else if (each.configuration) await call('edit-queue', each).then(() => promised.clear());
          else if (!each.queue)
            held.length > 0 && (await call('ack', { ...claimOf(held.pop()), ...each }));
          else {
            const [{ held_by, held_until_ms }] = (await call('list-queues', { queue: each.queue }))
              .queues;
            const { messages } = await call('pull', each);
            expect(messages.length === 0).toBe(held_by !== null);
            expect(held_until_ms ?? Infinity).toBeGreaterThan(
              held_by?.endsWith('flight') ? 0 : now(),
            );
            if (messages.length > 0)
              expect(now()).toBeGreaterThanOrEqual(promised.get(each.queue) ?? 0);
            if (held_until_ms && !held_by.endsWith('flight'))
              promised.set(each.queue, held_until_ms);
            seen.add(held_by);
            held.push(...messages);
          }
        }
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 60 });
    expect(seen.size).toBe(8);
  });
});

async function openWithKeys() {
  const keyspace = new Keyspace();
  const service = await openService({ open: (now) => CACHE.memory.open(now, { keyspace }) });
  const redis = (command: string, key: string, ...args: string[]) =>
    keyspace.run([command, `{:v3:0/1}:${key}`, ...args]);
  const configure = (configuration) =>
    service.call('edit-queue', { queue_prefix: 's', configuration });
  return { ...service, redis, configure };
}

test('a count of leases that a lost key has left too high heals when they would have ended', async () => {
  const { add, pull, advance, redis, configure } = await openWithKeys();
  await configure({ shared_max_in_flight: 2 });
  await add(...numbered(6, (n) => ({ queue: QUEUES[n % 2] })));
  await pull({ queue: 's::a', ack_deadline_ms: 50 });
  for (const kind of ['entries', 'order', 'retention']) redis('UNLINK', `${kind}:s::a`);
  expect(await pull({ queue: 's::b' })).toEqual([]);
  advance(50);
  expect(await pull({ queue: 's::b' })).toHaveLength(2);
});

test('an emptied prefix keeps its lock and bucket until they run out, and then nothing', async () => {
  const { add, pullOne, ack, advance, redis, configure, keepHouse } = await openWithKeys();
  await configure({ shared_rate_limit: 1, shared_max_in_flight: 1 });
  await add({ queue: 's::a', id: 'a' });
  await ack(await pullOne({ queue: 's::a' }), { remove_message: true, lock_prefix_ms: 5000 });
  const left = () => [
    redis('HGET', 'shard', 'prefix:s'),
    redis('HGET', 'shard', 'queue:s::a'),
    redis('ZCARD', 'turns:s'),
  ];
  advance(4999);
  await keepHouse();
  expect(left()).toEqual([expect.any(String), expect.any(String), 0]);
  advance(1);
  await keepHouse();
  expect(left()).toEqual([null, null, 0]);
});
