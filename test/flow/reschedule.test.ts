import { expect, test } from 'vitest';
import { withLog } from '../support/dead-letters.ts';
import { failNext, justBefore } from '../support/faults.ts';
import { claimOf, onEachStack, SUCCESS } from '../support/service.ts';

const LATER = { id: 'a', reschedule: true, score: 7, delay_ms: 5000 };

const ENDS = {
  'an ack with a lock': ({ ack }, held) => ack(held, { score: 1, lock_ms: 1e9 }),
  'an ack with removal': ({ ack }, held) => ack(held, { remove_message: true }),
  'a removal with no receipt': ({ ack }, held) =>
    ack({ ...held, receipt: null }, { remove_message: true }),
  'a last nack': ({ nack }, held) => nack(held),
  'a nack with dead_letter': ({ nack }, held) => nack(held, { dead_letter: true }),
  'a release': ({ call }, held) => call('release', { messages: [claimOf(held)] }),
  'a last timeout': async ({ advance, run }) => advance(100) ?? run('timeout'),
  'the loss of the cache': ({ loseCache, run }) => loseCache().then(() => run('recovery')),
};

onEachStack((openService) => {
  async function holding() {
    const service = await withLog(await openService(), { max_attempts: 1 });
    await service.add({ id: 'a', score: 1, breakpoint: 'kept' });
    return { ...service, held: await service.pullOne({ ack_deadline_ms: 100 }) };
  }

  test('applies score and delay as for a new message, to one that is ready, locked or absent', async () => {
    const { add, get, now, pullIds, loseCache } = await openService();
    await add({ id: 'a', score: 1 }, { id: 'b', delay_ms: 1e9 });
    await add(LATER, { id: 'b', reschedule: true }, { id: 'c', reschedule: true, delay_ms: 9 });
    await add({ id: 'a', score: 99 });
    for (const _ of ['kept', 'lost']) {
      expect(await Promise.all([...'abc'].map((id) => get(id)))).toMatchObject([
        { score: 7, due_at_ms: now() + 5000 },
        { score: now(), state: 'ready' },
        { score: now() + 9, due_at_ms: now() + 9 },
      ]);
      await loseCache();
    }
    expect(await pullIds()).toEqual(['b']);
  });

  test('the same id twice in a request acts as two adds', async () => {
    const { add, get } = await openService();
    await add(
      { id: 'a', score: 1 },
      { id: 'a', score: 2, reschedule: true },
      { id: 'a', score: 3 },
    );
    expect((await get('a')).score).toBe(2);
  });

  test.each(Object.keys(ENDS))('under a lease it waits, and then beats %s, once', async (end) => {
    const service = await holding();
    const { add, get, held, now, advance, pullOne, ack, entries, loseCache } = service;
    const dueMs = now() + 5000;
    await add({ ...LATER, score: 99 });
    await add(LATER);
    expect(await get('a')).toMatchObject({ state: 'leased', score: 1 });
    await ENDS[end](service, held);
    expect(await get('a')).toMatchObject({
      state: 'locked',
      score: 7,
      due_at_ms: dueMs,
      breakpoint: 'kept',
    });
    expect(await entries()).toEqual([]);

    advance(5000);
    await ack(await pullOne(), { score: 3 });
    await loseCache();
    expect(await get('a')).toMatchObject({ state: 'ready', score: 3 });
  });

  test.each(['remove', 'purge'])('it does not beat %s', async (name) => {
    const { add, call, get } = await holding();
    await add(LATER);
    await call(name, { queue: 'q', ...(name === 'remove' && { ids: ['a'] }) });
    expect(await get('a')).toBeNull();
  });

  test.each([{ remove_message: true }, { dead_letter: true }])(
    'one that lands during %j keeps the message',
    async (settle) => {
      const { add, nack, held, context, get, entries } = await holding();
      justBefore(context.storage, 'deleteUnchanged', () => add(LATER));
      expect(await nack(held, settle)).toMatchObject(SUCCESS);
      expect(await get('a')).toMatchObject({ state: 'locked', score: 7 });
      expect(await entries()).toEqual([]);
    },
  );

  test('one that reached only storage still beats dead-lettering', async () => {
    const { add, nack, held, context, pullIds } = await holding();
    failNext(context.cache.entries, 'index');
    await expect(add({ id: 'a', reschedule: true })).rejects.toThrow('503');
    await nack(held);
    expect(await pullIds()).toEqual(['a']);
  });

  test.each([{ on_max_attempts: 'park' }, { dlq_max_bytes: 1 }])(
    'it wakes a message parked by %j, at attempt 0',
    async (settings) => {
      const { add, nack, held, configure, pullOne } = await holding();
      await configure(settings);
      await nack(held);
      await add({ id: 'a', reschedule: true });
      expect(await pullOne()).toMatchObject({ attempt: 1, breakpoint: 'kept' });
    },
  );
});
