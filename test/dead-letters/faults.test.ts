/** A message is in its queue, in the log, or both: whatever fails, and whoever comes between. */
import { expect, test } from 'vitest';
import { CLEANING, cleaned, withLog } from '../support/dead-letters.ts';
import { failNext, justAfter, justBefore, loseNextReply } from '../support/faults.ts';
import { onEachStack, SUCCESS } from '../support/service.ts';

const DEAD = { dead_letter: true };
const FAULTS = Object.entries({ fails: failNext, 'loses its reply': loseNextReply });
const each = (steps: string[]) =>
  steps.flatMap((step) => FAULTS.map(([how, inject]) => ({ step, how, inject })));

onEachStack((openService) => {
  async function open() {
    const service = await withLog(await openService(), { dlq_segment_entries: 2 });
    const { context, advance, keepHouse, stats, entries } = service;
    context.sleep = async () => {};
    return {
      ...service,
      /** An engine's method, as `storage.slots.fill` names it. */
      at: (step: string) => [
        step
          .split('.')
          .slice(0, -1)
          .reduce((owner, name) => owner[name], context),
        step.split('.').at(-1),
      ],
      /** Lets the housekeeper finish, and demands that the counts then match what can be read. */
      async settleDown() {
        for (const _ of [1, 2]) {
          advance(10_000);
          await keepHouse();
        }
        const all = await entries();
        const slots = await context.storage.slots.read(
          'q',
          all.map(({ position }) => position),
        );
        const bytes = slots.reduce((sum, slot) => sum + slot.bytes, 0);
        expect(await stats()).toMatchObject({ entries: all.length, bytes });
        return all;
      },
    };
  }

  const MOVE = [
    'storage.readMessages',
    'storage.ledgers.reserve',
    'storage.slots.fill',
    'storage.deleteUnchanged',
    'cache.entries.drop',
  ];
  test.each(each(MOVE))('a move is finished after $step $how', async ({ step, inject }) => {
    const { deliveries, nack, at, get, entries, pullIds, settleDown, count } = await open();
    const [delivery] = await deliveries(1);
    inject(...at(step));
    await expect(nack(delivery, DEAD)).rejects.toThrow('503');
    expect((await get(delivery.id)) ?? (await entries())[0]?.message).toMatchObject({
      id: delivery.id,
    });
    expect(await pullIds()).toEqual([]);
    expect((await settleDown())[0].message.id).toBe(delivery.id);
    expect([await get(delivery.id), await count()]).toEqual([null, 0]);
  });

  const REDRIVE = [
    'storage.put',
    'cache.entries.index',
    'storage.ledgers.swap',
    'storage.slots.erase',
  ];
  test.each(each(REDRIVE))(
    'a redrive can be repeated after $step $how',
    async ({ step, inject }) => {
      const { kill, dlq, at, pullIds, settleDown } = await open();
      await kill(1);
      inject(...at(step));
      await expect(dlq('redrive')).rejects.toThrow('503');
      await dlq('redrive');
      expect(await pullIds()).toEqual(['d0001']);
      await settleDown();
    },
  );

  const CLEAN = ['storage.slots.read', 'storage.slots.delete'];
  test.each(each(CLEAN))('a cleaning is finished after $step $how', async ({ step, inject }) => {
    const { kill, openReader, at, settleDown, stored, stats } = await open();
    await kill(5);
    const { commit } = await openReader('r', CLEANING);
    inject(...at(step));
    await expect(commit(5)).rejects.toThrow('503');
    await settleDown();
    expect(await stored()).toEqual([5]);
    expect(await stats()).toMatchObject(cleaned(2, 4));
  });

  test('a writer that pauses while its position is filled, read and cleaned appends again', async () => {
    const { deliveries, nack, kill, at, dlq, openReader, stored, settleDown } = await open();
    const [slow] = await deliveries(1);
    justBefore(...at('storage.slots.fill'), async () => {
      await kill(1);
      const { entries, next } = await dlq('read');
      expect(entries).toMatchObject([{ position: 2 }]);
      expect(await (await openReader('r', CLEANING)).commit(next)).toEqual(cleaned(1, 1));
    });
    expect(await nack(slow, DEAD)).toMatchObject(SUCCESS);
    expect(await stored()).toEqual([3]);
    expect(await settleDown()).toMatchObject([{ position: 3, message: { id: slow.id } }]);
  });

  test('a writer whose entry is consumed before it has returned does not repeat it', async () => {
    const { deliveries, nack, at, openReader, stats } = await open();
    const [delivery] = await deliveries(1);
    const { commit } = await openReader('r', CLEANING);
    justAfter(...at('storage.slots.fill'), () => commit(1, { close: true }));
    await nack(delivery, DEAD);
    expect(await stats()).toMatchObject({ entries: 0, last_position: 1 });
  });

  test('a reader waits for a writer that is only slow', async () => {
    const { deliveries, nack, at, positions, context } = await open();
    const [delivery] = await deliveries(1);
    let reading: Promise<number[]>;
    let nacking: Promise<unknown>;
    justBefore(
      ...at('storage.slots.fill'),
      () =>
        new Promise((resume) => {
          context.sleep = async () => {
            resume();
            await nacking;
          };
          reading = positions();
        }),
    );
    nacking = nack(delivery, DEAD);
    await nacking;
    expect(await reading).toEqual([1]);
  });

  test('a reader that opens during a cleaning stops it', async () => {
    const { kill, openReader, at, stored } = await open();
    await kill(2);
    const { commit } = await openReader('r', CLEANING);
    justAfter(...at('storage.slots.read'), () => openReader('late'));
    expect(await commit(2)).toEqual(cleaned(0, 0));
    expect(await stored()).toEqual([1, 2]);
  });

  test('an add that lands during a move is in the one entry that remains', async () => {
    const { deliveries, nack, add, at, settleDown, count } = await open();
    const [delivery] = await deliveries(1, { description: 'old' });
    justBefore(...at('storage.deleteUnchanged'), () =>
      add({ id: delivery.id, description: 'new' }),
    );
    expect(await nack(delivery, DEAD)).toMatchObject(SUCCESS);
    expect(await settleDown()).toMatchObject([{ message: { description: 'new' } }]);
    expect(await count()).toBe(0);
  });

  test('a pull delivers although the log is down, and the housekeeper moves what it could not', async () => {
    const { configure, deliveries, add, advance, at, pullIds, settleDown } = await open();
    await configure({ max_attempts: 1 });
    await deliveries(1);
    advance(300_000);
    await add({ id: 'next' });
    failNext(...at('storage.ledgers.reserve'));
    expect(await pullIds()).toEqual(['next']);
    expect(await settleDown()).toMatchObject([{ reason: 'timeout' }]);
  });

  test('the log is read and cleaned while the cache is down', async () => {
    const { kill, openReader, at } = await open();
    await kill(2);
    const { commit } = await openReader('r', CLEANING);
    failNext(...at('cache.logs.scheduleLogs'));
    expect(await commit(2)).toEqual(cleaned(1, 2));
  });
});
