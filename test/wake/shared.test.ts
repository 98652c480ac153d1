/** Workers are woken when what a prefix shares lets them work, and not before. */
import { describe, expect, test } from 'vitest';
import { CACHE, onEach } from '../support/engines.ts';
import { numbered, openService } from '../support/service.ts';

const PREFIX = { queue_prefix: 'p' };

onEach([CACHE.memory, CACHE.redis], (openCache) =>
  describe.each([
    { level: 'queue', name: 'p::woken' },
    { level: 'prefix', name: 'p' },
  ])('a $level', (target) => {
    /** Another queue of the prefix has one message leased, to a worker that no wake-up started. */
    async function open(configuration, ack_deadline_ms = 600_000) {
      const wakeUps = [];
      const waking = { targets: [], send: async (sent) => void wakeUps.push(...sent) };
      const service = await openService({ open: (now) => openCache(now, { waking }) });
      await service.call('edit-queue', { ...PREFIX, configuration });
      await service.add({ queue: 'p::other', id: 'a' });
      const delivery = await service.pullOne({ queue: 'p::other', ack_deadline_ms });
      waking.targets.push({ ...target, maxWorkers: 5, windowMs: 1000 });
      return {
        ...service,
        finish: (request = {}) => service.ack(delivery, { remove_message: true, ...request }),
        addWork: () => service.add(...numbered(100, () => ({ queue: 'p::woken' }))),
        sent: () =>
          wakeUps.splice(0).map(({ delaySeconds, waitMs }) => delaySeconds * 1000 + waitMs),
      };
    }

    test("is woken for when another queue's settle frees a place, and for no more than there is", async () => {
      const { addWork, finish, sent } = await open({ shared_max_in_flight: 1 });
      await addWork();
      expect(sent()).toEqual([]);
      await finish();
      expect(sent()).toEqual([0]);
    });

    test.each([
      { shared_max_in_flight: 1 },
      { shared_rate_limit: 1, shared_rate_window_ms: 7000, shared_rate_burst: 1 },
    ])('is woken for the time when %j lifts', async (limit) => {
      const { addWork, sent } = await open(limit, 7000);
      await addWork();
      expect(sent()).toEqual([7000]);
    });

    test('is woken for when the prefix is unlocked', async () => {
      const { addWork, finish, sent, call } = await open({
        shared_rate_limit: 1,
        shared_rate_window_ms: 1e9,
      });
      await finish({ lock_prefix_ms: 1e9 });
      await addWork();
      await call('edit-queue', { ...PREFIX, configuration: { shared_rate_limit: -1 } });
      expect(sent()).toEqual([]);
      await call('unlock-queue', PREFIX);
      expect(new Set(sent())).toEqual(new Set([0]));
    });
  }),
);
