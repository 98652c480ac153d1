/** Every way that a message becomes ready, against every rule that holds one back or orders it. */
import { describe, expect, test } from 'vitest';
import { CACHE, onEach } from '../support/engines.ts';
import { claimOf, openService } from '../support/service.ts';

const queue = 'p::q';
const SCORE = 50;

/**
 * Each puts the message "m" where it needs one last step to be ready, and returns that step, and the
 * score that it must then have. Neither takes more than 100 ms.
 */
const WAYS = {
  add: async ({ add }, m) => [() => add(m), SCORE],
  async reschedule({ add }, m) {
    await add({ ...m, score: 1, delay_ms: 1e9 });
    return [() => add({ ...m, reschedule: true }), SCORE];
  },
  async 'reschedule of a parked one'(service, m) {
    const { add, nack, configure } = service;
    await configure({ max_attempts: 1, on_max_attempts: 'park' });
    await nack(await leased(service, m));
    await configure({ max_attempts: -1 });
    return [() => add({ ...m, reschedule: true }), SCORE];
  },
  async 'reschedule under a lease'(service, m) {
    const delivery = await leased(service, { ...m, score: 1 });
    await service.add({ ...m, reschedule: true });
    return [() => service.ack(delivery, { remove_message: true }), SCORE];
  },
  async ack(service, m) {
    const delivery = await leased(service, m);
    return [() => service.ack(delivery, { score: SCORE + 1 }), SCORE + 1];
  },
  async nack(service, m) {
    const delivery = await leased(service, m);
    return [() => service.nack(delivery, { score: SCORE + 2 }), SCORE + 2];
  },
  async release(service, m) {
    const messages = [claimOf(await leased(service, m))];
    return [() => service.call('release', { messages }), SCORE];
  },
  async timeout(service, m) {
    await leased(service, m, 100);
    return [async () => service.advance(100), 0];
  },
  async 'timeout, by the housekeeper'(service, m) {
    await leased(service, m, 100);
    return [async () => service.advance(100) ?? service.run('timeout'), 0];
  },
  async unlock({ add, advance }, m) {
    await add({ ...m, delay_ms: 100 });
    return [async () => advance(100), SCORE];
  },
  async 'unlock, by the housekeeper'({ add, advance, run }, m) {
    await add({ ...m, delay_ms: 100 });
    return [async () => advance(100) ?? run('unlock'), SCORE];
  },
  async redrive(service, m) {
    await service.nack(await leased(service, m), { dead_letter: true });
    return [() => service.call('dlq/redrive', { queue_prefix: 'p' }), service.now()];
  },
  async recovery({ add, loseCache, run }, m) {
    await add({ ...m, delay_ms: 0 });
    return [() => loseCache().then(() => run('recovery')), SCORE];
  },
};

async function leased({ add, pullOne }, m, ack_deadline_ms = 1e9) {
  await add(m);
  return pullOne({ queue, ack_deadline_ms });
}

const CELLS = Object.keys(WAYS).flatMap((way) => ['queue', 'prefix'].map((by) => ({ way, by })));

// The rules are all in the cache, so one storage will do.
onEach([CACHE.memory, CACHE.redis], (openCache) => {
  describe.each(CELLS)('after $way, a pull by $by', ({ way, by }) => {
    async function prepare(fields = {}) {
      const service = await openService({ open: openCache });
      const { call } = service;
      const scope = by === 'queue' ? { queue } : { queue_prefix: 'p' };
      const configure = (configuration) => call('edit-queue', { ...scope, configuration });
      const m = { queue, id: 'm', score: SCORE, ...fields };
      const [makeReady, score] = await WAYS[way]({ ...service, configure }, m);
      const pull = async (amount = 9) => (await call('pull', { ...scope, amount })).messages;
      const ids = async (amount?) => (await pull(amount)).map(({ id }) => id);
      return { ...service, configure, makeReady, score, pull, ids };
    }

    /** Another message of the queue, which is in a worker's hands. */
    const holdAnother = async ({ add, pullOne }) => {
      await add({ queue, id: 'other', score: -1 });
      return pullOne({ queue, max_score: -1, ack_deadline_ms: 1e9 });
    };

    test('finds it where its score says', async () => {
      const { add, makeReady, score, pull } = await prepare();
      await makeReady();
      await add({ queue, id: 'a', score: score - 0.5 }, { queue, id: 'z', score: score + 0.5 });
      expect(await pull()).toMatchObject([{ id: 'a' }, { id: 'm', score }, { id: 'z' }]);
    });

    test('does not get it once it has expired', async () => {
      const { makeReady, advance, ids } = await prepare({ ttl_minutes: 1 });
      await makeReady();
      advance(60_000);
      expect(await ids()).toEqual([]);
    });

    test('waits for a pause to be lifted', async () => {
      const { configure, makeReady, ids } = await prepare();
      await configure({ paused: true });
      await makeReady();
      expect(await ids()).toEqual([]);
      await configure({ paused: false });
      expect(await ids()).toEqual(['m']);
    });

    // Losing the cache forgets leases, buckets and queue locks, so there the rule is armed afterwards.
    async function armed(service, arm) {
      if (way === 'recovery') await service.makeReady();
      const result = await arm();
      if (way !== 'recovery') await service.makeReady();
      return result;
    }

    test('keeps to max_in_flight', async () => {
      const service = await prepare();
      const other = await armed(service, () => holdAnother(service));
      await service.configure({ max_in_flight: 1 });
      expect(await service.ids()).toEqual([]);
      await service.ack(other, { remove_message: true });
      expect(await service.ids()).toEqual(['m']);
    });

    test('keeps to rate_limit', async () => {
      const service = await prepare();
      await service.configure({ rate_limit: 1, rate_burst: 1, rate_window_ms: 5000 });
      await armed(service, () => holdAnother(service));
      expect(await service.ids()).toEqual([]);
      service.advance(5000);
      expect(await service.ids()).toEqual(['m']);
    });

    test('keeps to lock_queue_ms', async () => {
      const service = await prepare();
      const settle = { remove_message: true, lock_queue_ms: 5000 };
      await armed(service, async () => service.ack(await holdAnother(service), settle));
      expect(await service.ids()).toEqual([]);
      service.advance(5000);
      expect(await service.ids()).toEqual(['m']);
    });

    if (by === 'prefix') {
      test("gives it a turn beside another queue's backlog", async () => {
        const { add, makeReady, ids } = await prepare();
        await add(...[...'abcdef'].map((id) => ({ queue: 'p::busy', id, score: -1 })));
        await makeReady();
        expect([...(await ids(1)), ...(await ids(1))].sort()).toEqual(['a', 'm']);
      });
    }
  });
});
