/** When the service wakes a worker, on every cache. The test plays the workers. */
import { describe, expect, test } from 'vitest';
import { CACHES, onEach } from '../support/engines.ts';
import { claimOf, numbered, openService } from '../support/service.ts';

const SECOND = 1000;
const queue = 'p::a';
const SCOPES = [
  { level: 'queue', name: queue, from: { queue } },
  { level: 'prefix', name: 'p', from: { queue_prefix: 'p' } },
];

onEach(CACHES, (openCache) =>
  describe.each(SCOPES)('a $level', ({ level, name, from }) => {
    async function open({ maxWorkers = 5, windowMs = SECOND } = {}) {
      const wakeUps = [];
      const waking = {
        targets: [{ level, name, maxWorkers, windowMs }],
        send: async (sent) => void wakeUps.push(...sent),
      };
      const service = await openService({ open: (now) => openCache(now, { waking }) });
      const pullAs = async (id: string, state: string, wakeUp?, amount = 10) => {
        const worker = { id, state, concurrency: 10, bell_at_ms: wakeUp?.dueAtMs };
        return (
          await service.call('pull', { ...from, amount, ack_deadline_ms: 60 * SECOND, worker })
        ).messages;
      };
      return {
        ...service,
        wakeUps,
        pullAs,
        add: (...messages) => service.add(...messages.map((each) => ({ queue, ...each }))),
        edit: (configuration, scope = { queue }) =>
          service.call('edit-queue', { ...scope, configuration }),
        /** In how long each new wake-up starts its worker. */
        sent: () =>
          wakeUps.splice(0).map(({ delaySeconds, waitMs }) => delaySeconds * SECOND + waitMs),
        /** Leaves one message leased to a caller that is no woken worker, with no wake-up to come. */
        async leased(fields = {}) {
          await service.add({ queue, id: 'a', ...fields });
          const [wakeUp] = wakeUps.splice(0);
          const delivery = await service.pullOne({ queue, ack_deadline_ms: 600 * SECOND });
          await pullAs('w', 'idle', wakeUp);
          service.advance(2 * SECOND);
          expect(wakeUps).toEqual([]);
          return delivery;
        },
      };
    }

    const PREFIX = { queue_prefix: 'p' };
    const WAYS = {
      add: ({ add }) => add({ id: 'b' }),
      import: ({ call }) => call('import', { messages: [{ queue, id: 'b' }] }),
      ack: ({ ack }, delivery) => ack(delivery),
      nack: ({ nack }, delivery) => nack(delivery),
      release: ({ call }, delivery) => call('release', { messages: [claimOf(delivery)] }),
      async redrive({ nack, call }, delivery) {
        await nack(delivery, { dead_letter: true });
        await call('dlq/redrive', PREFIX);
      },
      async timeout({ advance, run }) {
        advance(600 * SECOND);
        await run('timeout');
      },
      async recovery({ loseCache, run }) {
        await loseCache();
        await run('recovery');
      },
    };
    const HOLDS = [
      [{ paused: true }, { paused: false }],
      [{ max_in_flight: 1 }, { max_in_flight: 2 }],
    ].flatMap((edits) => [{ queue }, PREFIX].map((scope) => [...edits, scope]));

    test.each(Object.keys(WAYS))('wakes one, at once, after %s', async (way) => {
      const it = await open();
      await WAYS[way](it, await it.leased());
      expect(it.sent()).toEqual([0]);
    });

    test.each(HOLDS)(
      'wakes nothing under %j, and at once after %j of %j',
      async (hold, lift, scope) => {
        const { leased, edit, add, run, sent } = await open();
        await leased();
        await edit(hold, scope);
        await add({ id: 'b' });
        await run('recovery');
        expect(sent()).toEqual([]);
        await edit(lift, scope);
        expect(sent()).toEqual([0]);
      },
    );

    test('a burst gets the workers that it needs, up to the limit, and other queues get none', async () => {
      const { add, sent } = await open();
      await add({ queue: 'other', id: 'a' });
      expect(sent()).toEqual([]);
      await add(...numbered(25));
      expect(sent()).toEqual([0, 0, 0]);
      await add(...numbered(500));
      expect(sent()).toEqual([0, 0]);
    });

    test('work that follows a wake waits for the window, but a backlog does not', async () => {
      const { add, wakeUps, pullAs, ack, advance, sent } = await open({ windowMs: 10 * SECOND });
      await add({ id: 'first' });
      await ack((await pullAs('w', 'idle', wakeUps.pop()))[0], { remove_message: true });
      await pullAs('w', 'idle');
      advance(SECOND);
      for (const message of numbered(25)) await add(message);
      expect(sent()).toEqual([9 * SECOND]);
      await add(...numbered(40));
      expect(sent()).toEqual([0, 0, 0, 0]);
    });

    test('a lock is woken for ahead, again only for an earlier one, and a far one by the housekeeper', async () => {
      const { add, sent, advance, run, call } = await open();
      await add({ id: 'far', delay_ms: 3600 * SECOND });
      expect(sent()).toEqual([]);
      for (const delay_ms of [20_200, 30_000, 5700]) await add({ id: delay_ms, delay_ms });
      expect(sent()).toEqual([20_200, 6000]);
      await call('remove', { queue, ids: [20_200, 30_000, 5700] });
      advance(3500 * SECOND);
      await run('recovery');
      expect(sent()).toEqual([100 * SECOND]);
    });

    test('a rate limit is woken for when it lifts', async () => {
      const { add, edit, wakeUps, pullAs, ack, sent } = await open();
      await edit({ rate_limit: 1, rate_window_ms: 7 * SECOND, rate_burst: 1 });
      await add(...numbered(50));
      await ack((await pullAs('w', 'idle', wakeUps.pop()))[0], { remove_message: true });
      await pullAs('w', 'idle');
      expect(sent()).toEqual([7 * SECOND]);
    });

    test('a worker with room is left to find new work, and one too many gets nothing', async () => {
      const { add, wakeUps, pullAs, sent } = await open({ maxWorkers: 1 });
      await add({ id: 'a' });
      const wakeUp = wakeUps.pop();
      await pullAs('w', 'idle', wakeUp);
      await add({ id: 'b' });
      expect([sent(), await pullAs('doubled', 'idle', wakeUp)]).toEqual([[], []]);
      await pullAs('w', 'leaving');
      expect(sent()).toEqual([SECOND]);
    });

    test.each([
      ['three quarters of its lease', undefined, 450 * SECOND],
      ['as long as it says', 45 * SECOND, 45 * SECOND],
    ])("a worker's place lasts %s", async (_, ttl_ms, lastsMs) => {
      const { add, wakeUps, sent, advance, run, call } = await open({ maxWorkers: 1 });
      await add({ id: 'a' }, { id: 'b' });
      const worker = { id: 'w', bell_at_ms: wakeUps.pop().dueAtMs, ttl_ms };
      await call('pull', { ...from, ack_deadline_ms: 600 * SECOND, worker });
      for (const [ms, expected] of [
        [lastsMs - 1, []],
        [1, [0]],
      ]) {
        advance(ms);
        await run('recovery');
        expect(sent()).toEqual(expected);
      }
    });

    test('a lost wake-up and a crashed worker are made up for, and a worker that extends keeps its place', async () => {
      const { add, wakeUps, pullAs, sent, advance, run, call, metrics } = await open({
        maxWorkers: 1,
      });
      await add({ id: 'a' }, { id: 'b' });
      sent();
      advance(30 * SECOND);
      expect(await metrics()).toMatch(/^deckard_unanswered_work\{queue="p".*\} 30000$/m);
      await run('recovery');
      const messages = (await pullAs('w', 'idle', wakeUps.pop(), 1)).map(claimOf);
      expect([messages.length, await metrics()]).toEqual([
        1,
        expect.stringMatching(/^deckard_unanswered_work\S* 0$/m),
      ]);
      for (const expected of [[], [], [0]]) {
        if (expected.length === 0)
          await call('extend', { messages, ack_deadline_ms: 60 * SECOND, worker: { id: 'w' } });
        advance(30 * SECOND);
        await run('recovery');
        expect(sent()).toEqual(expected);
      }
    });
  }),
);
