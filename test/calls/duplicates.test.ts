/** Skipping what exists, what is wrong, and what has finished. */
import { expect, test, vi } from 'vitest';
import { withLog } from '../support/dead-letters.ts';
import { failNext, justBefore } from '../support/faults.ts';
import { added, numbered, onEachStack, openService } from '../support/service.ts';

const HOUR_MS = 3_600_000;
const a = { queue: 'q', id: 'a' };

onEachStack((open) => {
  async function remembering(scope: object = { queue_prefix: 'q' }) {
    const service = await withLog(await open());
    const remember = (remember_ms) =>
      service.call('edit-queue', { ...scope, configuration: { remember_ms } });
    await remember(HOUR_MS);
    await service.add({ ...a, string_payload: 'x'.repeat(2000) });
    const finish = async () => service.ack(await service.pullOne(), { remove_message: true });
    const skipping = (...messages) =>
      service.call('add', {
        messages: messages.map((each) => ({ queue: 'q', ...each })),
        if_exists: 'skip',
      });
    return { ...service, remember, finish, skipping };
  }

  test('if_exists: skip leaves a message as it is, and the first of two in one add wins', async () => {
    const { skipping, get, add, advance } = await remembering();
    await add({ id: 'expired', ttl_minutes: 1 });
    advance(60_000);
    const before = await get('a');
    const reply = await skipping(
      { id: 'a', payload: { n: 1 }, ttl_minutes: 1 },
      { id: 'b', description: '1' },
      { id: 'b', description: '2' },
      { id: 'expired' },
    );
    expect([reply, await get('a'), (await get('b')).description]).toEqual([
      added(2, 0, 2),
      before,
      '1',
    ]);
  });

  test('a skipped add that repeats one that was cut short makes the message deliverable', async () => {
    const { skipping, context, pullIds } = await remembering();
    failNext(context.cache.entries, 'index');
    await expect(skipping({ id: 'b' })).rejects.toThrow('503');
    expect([await skipping({ id: 'b' }), await pullIds()]).toEqual([added(0, 0, 1), ['a', 'b']]);
  });

  const ENDINGS = {
    'an ack': ({ finish }) => finish(),
    'an ack with no receipt': ({ call }) => call('ack', { ...a, remove_message: true }),
    async 'an ack with no receipt, after the loss of Redis'({ call, loseCache }) {
      await loseCache();
      await call('ack', { ...a, remove_message: true });
    },
    'a dead-lettering': async ({ nack, pullOne }) => nack(await pullOne(), { dead_letter: true }),
    async 'a last timeout'({ configure, pullOne, advance, run }) {
      await configure({ max_attempts: 1 });
      await pullOne({ ack_deadline_ms: 1 });
      advance(1);
      await run('timeout');
    },
  };

  test.each(Object.keys(ENDINGS))(
    'after %s an id is absent, and skipped for its time',
    async (ending) => {
      const service = await remembering();
      const { add, skipping, get, count, call, loseCache, keepHouse, advance, pullIds } = service;
      await ENDINGS[ending](service);
      await call('ack', { ...a, remove_message: true });
      await loseCache().then(keepHouse);
      advance(HOUR_MS - 1);
      expect([await add(a), await skipping(a)]).toEqual([added(0, 0, 1), added(0, 0, 1)]);
      expect(await call('run-now', { queue: 'q', ids: ['a'] })).toEqual({ woken: 0, not_found: 1 });
      expect([await get('a'), await count(), await pullIds()]).toEqual([null, 0, []]);
      advance(1);
      expect([await add(a), await get('a')]).toMatchObject([
        added(1),
        { string_payload: '', attempt: 0 },
      ]);
    },
  );

  test('a removal that a crash interrupts is remembered by whoever finishes it', async () => {
    const { context, finish, advance, run, add } = await remembering();
    failNext(context.storage, 'deleteUnchanged');
    await expect(finish()).rejects.toThrow('503');
    advance(10_000);
    await run('ttl');
    expect(await add(a)).toEqual(added(0, 0, 1));
  });

  test('no add can come between the removal and the memory', async () => {
    const { context, finish, add, count } = await remembering();
    const replies = [];
    justBefore(context.cache.entries, 'drop', async () => replies.push(await add(a)));
    await finish();
    expect([replies, await count()]).toEqual([[added(0, 0, 1)], 0]);
  });

  const FORGETTINGS = {
    remove: async ({ call }) =>
      expect((await call('remove', { queue: 'q', ids: ['a'] })).storage_removed).toBe(0),
    purge: ({ call }) => call('purge', { queue: 'q' }),
    'purge by prefix': ({ call }) => call('purge', { queue_prefix: 'q' }),
    'clearing the setting': ({ remember }) => remember(-1),
  };

  test.each(
    Object.keys(FORGETTINGS).flatMap((way) =>
      ['queue', 'queue_prefix'].map((level) => [way, level]),
    ),
  )('%s forgets, each time, with the setting on the %s', async (way, level) => {
    const service = await remembering({ [level]: 'q' });
    for (let round = 0; round < 2; round++) {
      await service.remember(HOUR_MS);
      await service.finish();
      expect(await service.add(a)).toEqual(added(0, 0, 1));
      await FORGETTINGS[way](service);
      await service.loseCache().then(service.keepHouse);
      expect(await service.add(a)).toEqual(added(1));
    }
  });

  test('a reschedule and a redrive forget, and other removals are not remembered', async () => {
    const { finish, add, nack, pullOne, dlq, call, advance, run } = await remembering();
    await finish();
    expect(await add({ ...a, reschedule: true })).toEqual(added(1));
    await nack(await pullOne(), { dead_letter: true });
    expect((await dlq('redrive')).redriven).toBe(1);
    await call('remove', { queue: 'q', ids: ['a'] });
    expect(await add({ ...a, ttl_minutes: 1 })).toEqual(added(1));
    advance(60_000);
    await run('ttl');
    expect(await add(a)).toEqual(added(1));
  });

  test("the consistency scan clears an id whose time is up, and a queue's purge once that voids nothing", async () => {
    const { finish, context, advance, run, call } = await remembering();
    await finish();
    await call('purge', { queue: 'q' });
    const left = async () => [
      Boolean((await context.storage.readRecords([a], true))[0]),
      (await context.storage.readSettings([{ level: 'queue', name: 'q' }]))[0].version > 0,
    ];
    advance(2 * HOUR_MS - 1);
    await run('recovery');
    expect(await left()).toEqual([true, true]);
    advance(60_000);
    await run('recovery');
    expect(await left()).toEqual([false, false]);
  });
});

test('a long add reads before it writes for as long as it meets expired ids', async () => {
  const { add, advance, context, count } = await openService();
  await add(...numbered(2000, () => ({ ttl_minutes: 1 })));
  advance(60_000);
  const [puts, reads] = ['put', 'readRecords'].map((name) => vi.spyOn(context.storage, name));
  expect([await add(...numbered(4000)), await count()]).toEqual([added(4000), 4000]);
  expect(puts).toHaveBeenCalledTimes(5);
  expect(reads.mock.calls.flatMap(([keys]) => keys.map(({ id }) => id))).not.toContain('m3999');
});

test('on_invalid: skip reports each wrong message by its place, and adds the rest', async () => {
  const { post, pullIds } = await openService();
  const wrong = [
    null,
    'text',
    { id: 'x'.repeat(3000) },
    { id: 'b', scroe: 1 },
    { id: 'b', schedule: { cron: '?' } },
    { id: 'b', reschedule: true },
    { id: 'b', payload: { n: 'ROUNDED' } },
  ];
  const messages = [{ id: 'first' }, ...wrong, { id: 'last' }].map((each) =>
    each?.id ? { queue: 'q', ...each } : each,
  );
  const body = JSON.stringify({ messages, onInvalid: 'skip', if_exists: 'skip' }).replace(
    '"ROUNDED"',
    '9007199254740993',
  );
  const { reply } = await post('add', body);
  const fields = ['', '', '.id', '.scroe', '.schedule.cron', '.reschedule', '.payload'].map(
    (name, n) => `messages[${n + 1}]${name}`,
  );
  expect(reply).toEqual({
    ...added(2),
    invalid: fields.map((field, n) => ({
      index: n + 1,
      field,
      message: expect.stringContaining(field),
    })),
  });
  expect(await pullIds()).toEqual(['first', 'last']);
});

test.each([
  [{ messages: [a], if_exsits: 'skip' }, 400],
  [{ messages: [a], if_exists: 'skip', if_missing: 'skip' }, 400],
  [{ messages: numbered(10_001) }, 413],
  [{ messages: {} }, 400],
])('it does not excuse a fault of the request itself (%#)', async (request, status) => {
  expect((await (await openService()).post('add', { ...request, on_invalid: 'skip' })).status).toBe(
    status,
  );
});
