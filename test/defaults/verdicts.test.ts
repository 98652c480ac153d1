/** What the service makes of a worker's verdict. */
import { expect, test } from 'vitest';
import { failNext, justAfter, justBefore } from '../support/faults.ts';
import { claimOf, onEachStack, START_MS, SUCCESS } from '../support/service.ts';

const MINUTE = 60_000;
const SCHEDULES = [{ every_ms: 5 * MINUTE }, { cron: '*/5 * * * *' }];

onEachStack((openService) => {
  async function running(message = {}, configuration = {}) {
    const service = await openService();
    await service.call('edit-queue', { queue: 'q', configuration });
    await service.add({ id: 'a', run_at_ms: START_MS, ...message });
    const letters = async () => (await service.call('dlq/read', { queue_prefix: 'q' })).entries;
    return { ...service, letters, delivery: await service.pullOne({ ack_deadline_ms: 1000 }) };
  }

  test.each(['done', 'returned'])('%s removes a message that does not recur', async (verdict) => {
    const { ack, delivery, get } = await running();
    expect(await ack(delivery, { verdict })).toEqual({
      ...SUCCESS,
      removal_response: { cache_removed: 1, storage_removed: 1 },
    });
    expect(await get('a')).toBeNull();
  });

  test.each(
    ['done', 'returned'].flatMap((verdict) => [
      ...SCHEDULES.map((schedule) => [verdict, { schedule }, {}]),
      [verdict, {}, { interval_ms: 5 * MINUTE }],
    ]),
  )('%s has %j with %j wait for its next time', async (verdict, message, configuration) => {
    const { ack, delivery, get, advance, pullOne } = await running(message, configuration);
    for (const _ of ['first', 'repeat'])
      expect(await ack(delivery, { verdict, breakpoint: 'b' })).toEqual({
        ...SUCCESS,
        removal_response: null,
      });
    expect(await get('a')).toMatchObject({ due_at_ms: START_MS + 5 * MINUTE, breakpoint: 'b' });
    advance(5 * MINUTE);
    await ack(await pullOne(), { verdict });
    expect(await get('a')).toMatchObject({ due_at_ms: START_MS + 10 * MINUTE, parked: false });
  });

  test('a bare return parks a message that has been acked before, and done removes it', async () => {
    const { ack, delivery, pullOne, get, call, loseCache } = await running();
    await ack(delivery);
    await ack(await pullOne(), { verdict: 'returned' });
    await loseCache();
    expect(await get('a')).toMatchObject({
      parked: true,
      last_reason: expect.stringMatching(/job\.done\(\).*job\.again\(\)/),
    });
    await call('run-now', { queue: 'q', ids: ['a'] });
    await ack(await pullOne(), { verdict: 'done' });
    expect(await get('a')).toBeNull();
  });

  const ENDINGS = [
    ['ack', { verdict: 'returned' }],
    ['ack', { verdict: 'done' }],
    ['ack', { remove_message: true }],
    ['nack', { remove_message: true }],
    ['nack', { dead_letter: true }],
    ['nack', { verdict: 'retry' }],
  ];

  test.each(ENDINGS)(
    'after a change during the run, %s %j gives one more',
    async (name, request) => {
      const service = await running(
        { payload: { v: 1 }, score: 7 },
        { max_attempts: 1, backoff_ms: MINUTE },
      );
      await service.add({ id: 'a', payload: { v: 2 } });
      expect(await service[name](service.delivery, request)).toMatchObject(SUCCESS);
      await service.loseCache();
      const again = await service.pullOne();
      expect(again).toMatchObject({ payload: { v: 2 }, attempt: 1, score: 7 });
      expect(again.run_id).not.toBe(service.delivery.run_id);
      expect(await service.letters()).toEqual([]);
      await service[name](again, request);
      expect(await service.get('a')).toBeNull();
    },
  );

  test.each(ENDINGS)(
    'an add of the same content changes nothing for %s %j',
    async (name, request) => {
      const service = await running(
        { payload: { a: 1, b: 2 }, description: 'd' },
        { max_attempts: 1 },
      );
      await service.add({ id: 'a', payload: { b: 2, a: 1 } });
      await service.add({ id: 'a' });
      await service[name](service.delivery, request);
      expect(await service.get('a')).toBeNull();
    },
  );

  test('a change counts if its add is repeated after it failed, or outlasts the last attempt', async () => {
    const { add, context, advance, pullOne } = await running({}, { max_attempts: 1 });
    failNext(context.cache.entries, 'index');
    await expect(add({ id: 'a', description: 'new' })).rejects.toThrow('503');
    await add({ id: 'a', description: 'new' });
    advance(1000);
    expect(await pullOne()).toMatchObject({ description: 'new', attempt: 1 });
  });

  test('a change that the pull has already seen earns no further run', async () => {
    const { add, context, pullOne, ack, get } = await openService();
    await add({ id: 'a' });
    justAfter(context.cache.leases, 'lease', () => add({ id: 'a', description: 'new' }));
    const delivery = await pullOne();
    expect(delivery).toMatchObject({ description: 'new', attempt: 1 });
    await ack(delivery, { verdict: 'returned' });
    expect(await get('a')).toBeNull();
  });

  test.each([
    ['the same', 'd', []],
    ['other', 'new', ['a']],
  ])(
    'an add of %s content that races the removal of a remembered id',
    async (_, description, runs) => {
      const { add, ack, delivery, context, pullIds } = await running(
        { description: 'd' },
        { remember_ms: MINUTE },
      );
      justBefore(context.storage, 'deleteUnchanged', () => add({ id: 'a', description }));
      expect(await ack(delivery, { remove_message: true })).toMatchObject(SUCCESS);
      await add({ id: 'a', description });
      expect(await pullIds()).toEqual(runs);
    },
  );

  test.each(SCHEDULES)(
    'with %j, a retry that would pass the next slot gives way to it',
    async (schedule) => {
      const service = await running({ schedule, breakpoint: 'b' }, { backoff_ms: 2 * MINUTE });
      const { nack, delivery, advance, pullOne, get, loseCache } = service;
      await nack(delivery);
      advance(2 * MINUTE);
      const second = await pullOne();
      expect(second).toMatchObject({ attempt: 2, run_id: delivery.run_id });
      await nack(second);
      await loseCache();
      expect(await get('a')).toMatchObject({ due_at_ms: START_MS + 5 * MINUTE });
      advance(3 * MINUTE);
      const third = await pullOne();
      expect(third).toMatchObject({ attempt: 1, breakpoint: 'b' });
      expect(third.run_id).not.toBe(delivery.run_id);
    },
  );

  const LAST_ATTEMPTS = {
    nack: ({ nack, delivery }) => nack(delivery, { verdict: 'retry' }),
    'timeout that a pull finds': ({ advance, pull }) => advance(1000) ?? pull(),
    'timeout that the housekeeper finds': ({ advance, run }) => advance(1000) ?? run('timeout'),
    async 'timeout whose finder fails'({ advance, context, pull, run }) {
      advance(1000);
      failNext(context.cache.leases, 'moveToSlots');
      await pull();
      advance(10_000);
      await run('unlock');
    },
  };

  test.each(SCHEDULES.flatMap((each) => Object.keys(LAST_ATTEMPTS).map((way) => [each, way])))(
    'with %j, a last %s gives up the run and keeps the schedule',
    async (schedule, way) => {
      const service = await running({ schedule, breakpoint: 'b' }, { max_attempts: 1 });
      await LAST_ATTEMPTS[way](service);
      await service.loseCache();
      expect(await service.get('a')).toMatchObject({
        due_at_ms: START_MS + 5 * MINUTE,
        attempt: 0,
        breakpoint: 'b',
      });
      expect(await service.letters()).toEqual([]);
      expect(await service.context.cache.stats.readStats(false)).toContainEqual(
        expect.objectContaining({ prefix: 'q', oldestAtMs: START_MS }),
      );
    },
  );

  test('a scheduled message is dead-lettered only where that is set', async () => {
    const configuration = { max_attempts: 1, on_max_attempts: 'dead_letter' };
    const { nack, delivery, letters } = await running({ schedule: SCHEDULES[0] }, configuration);
    await nack(delivery);
    expect(await letters()).toHaveLength(1);
  });

  test("a deferral's reason shows until the next delivery", async () => {
    const { call, delivery, get, loseCache, advance, pullOne } = await running();
    await call('release', { messages: [{ ...claimOf(delivery), lock_ms: 5, reason: 'quota' }] });
    await loseCache();
    expect(await get('a')).toMatchObject({ deferral_reason: 'quota', last_reason: '' });
    advance(5);
    expect(await pullOne()).toMatchObject({ deferral_reason: null });
  });
});
