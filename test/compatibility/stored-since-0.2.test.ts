/** What 0.2.0 added can be worked, both where a release stored it and once its export is restored. */
import { Readable } from 'node:stream';
import { describe, expect, test } from 'vitest';
import { byAuthorizer, createApiHandler } from '#api';
import { checkedLines, recordIn } from '../../packages/cli/backup-file.ts';
import { withClient } from '../backup/backup.ts';
import { added, claimOf, openService } from '../support/service.ts';
import { expectSameAnswers } from './answers.ts';
import { RECORDINGS_SINCE_0_2 } from './releases.ts';
import { bookmarkEvent, HOUR_MS, OWNED_BOOKMARK, SCHEDULES } from './scenario.ts';

const recordsIn = (lines: string[]) =>
  Readable.from(checkedLines(Readable.from(lines)))
    .map(recordIn)
    .toArray();

describe.each(RECORDINGS_SINCE_0_2)('$name', (recording) => {
  const { isAvailable, afterRebuild, exported, nowMs } = recording;
  const released = (id: string) =>
    afterRebuild.find(({ name, request }) => name === 'get-by-id' && request.id === id).reply
      .message;

  async function restored() {
    const service = await withClient(await openService(undefined, undefined, undefined, nowMs));
    await service.deckard.restore(await recordsIn(exported));
    return service;
  }

  test('its export restores whole', async () => {
    const service = await restored();
    const records = (await recordsIn(exported)).filter(({ lastPosition }) => lastPosition !== 0);
    expect(new Set(await service.exported())).toEqual(new Set(records));
    // An export has the states that the cache held, which for these queues were ahead of storage.
    const wasLeased = ({ queue }) => ['leased', 'rescheduled'].includes(queue);
    const reads = afterRebuild.filter(
      ({ name, request }) => ['get-by-id', 'get-queue'].includes(name) && !wasLeased(request),
    );
    await expectSameAnswers(service, reads);
  });

  test.skipIf(!isAvailable)("a bookmark is still its owner's alone", async () => {
    const { context } = await recording.openService();
    const handler = createApiHandler(context, { identify: byAuthorizer });
    const { name, place, prefix } = OWNED_BOOKMARK;
    const readAs = async (each) => JSON.parse((await handler(bookmarkEvent(each, { name }))).body);
    expect(await readAs(prefix)).toMatchObject({ place });
    expect(await readAs('other')).toMatchObject({ error: { code: 'permission_denied' } });
  });

  describe.skipIf(!isAvailable).each([
    ['stored', () => recording.openService()],
    ['restored', restored],
  ])('%s', (_, open) => {
    test('a fixed rate runs at its slot, and goes on to the next', async () => {
      const { advance, pull, ack, get } = await open();
      const slotMs = released('ran').due_at_ms;
      advance(slotMs - nowMs - 1);
      expect(await pull({ queue: 'scheduled' })).not.toContainEqual(
        expect.objectContaining({ id: 'ran' }),
      );
      advance(1);
      const [delivery] = await pull({ queue: 'scheduled' });
      expect(delivery).toMatchObject({ id: 'ran', breakpoint: 'page 5' });
      await ack(delivery, { verdict: 'done' });
      expect((await get('ran', 'scheduled')).due_at_ms).toBe(slotMs + SCHEDULES.rate.every_ms);
    });

    test('so does a cron schedule, also one that took the place of another', async () => {
      const { advance, pull, ack, get } = await open();
      const slot = new Date(released('cron').due_at_ms);
      advance(slot.getTime() - nowMs);
      for (const delivery of await pull({ queue: 'scheduled' }))
        await ack(delivery, { verdict: 'returned' });
      const nextMs = slot.setUTCFullYear(slot.getUTCFullYear() + 1);
      for (const id of ['cron', 'changed'])
        expect(await get(id, 'scheduled')).toMatchObject({ due_at_ms: nextMs, parked: false });
    });

    test('a dead letter comes back with its schedule and its cursor', async () => {
      const { call, pullOne } = await open();
      await call('dlq/redrive', { queue_prefix: 'dead-recurring' });
      expect(await pullOne({ queue: 'dead-recurring' })).toMatchObject({
        schedule: SCHEDULES.rate,
        breakpoint: 'page 6',
      });
    });

    test('a deferral ends on time, and parking only when the message is woken', async () => {
      const { advance, pull, call } = await open();
      const queue = 'deferring';
      expect(await pull({ queue })).toEqual([]);
      advance(HOUR_MS);
      expect(await pull({ queue })).toMatchObject([
        { id: 'deferred', attempt: 1, breakpoint: 'page 7' },
      ]);
      await call('run-now', { queue, ids: ['put-aside'] });
      expect(await pull({ queue })).toMatchObject([{ id: 'put-aside' }]);
    });

    test('an id is remembered until its time is up, unless a purge came after it', async () => {
      const { call, advance } = await open();
      const add = (queue, id) => call('add', { messages: [{ queue, id }], if_exists: 'skip' });
      expect(await add('once::a', 'finished')).toEqual(added(0, 0, 1));
      expect(await add('once::purged', 'after')).toEqual(added(0, 0, 1));
      expect(await add('once::purged', 'before')).toEqual(added(1));
      advance(24 * HOUR_MS);
      expect(await add('once::a', 'finished')).toEqual(added(1));
    });

    test("a prefix's queues share its limits", async () => {
      const { call, pull, advance } = await open();
      async function finishSome() {
        const deliveries = await pull({ queue: null, queue_prefix: 'tuned-together' });
        const messages = deliveries.map((each) => ({ ...claimOf(each), verdict: 'done' }));
        await call('ack-batch', { messages });
        return messages.length;
      }
      expect([await finishSome(), await finishSome(), await finishSome()]).toEqual([2, 1, 0]);
      advance(20_000);
      expect(await finishSome()).toBe(1);
    });
  });
});
