import { expect, test } from 'vitest';
import { byAuthorizer, createApiHandler } from '#api';
import { Deckard } from '#client';
import { failNext, loseNextReply } from '../support/faults.ts';
import { eventOf, numbered, openService } from '../support/service.ts';
import { fillWithEverything, HOUR_MS, listingsOf, withClient } from './backup.ts';

const open = async () => withClient(await openService());

async function backedUp() {
  const original = await open();
  await fillWithEverything(original);
  const target = await open();
  target.advance(original.now() - target.now());
  return { original, target, records: await original.exported() };
}

const NOTHING = { settings: 0, messages: 0, remembered: 0, deadLetters: 0, readers: 0 };

test('a second restore creates nothing', async () => {
  const { target, records } = await backedUp();
  expect(await target.deckard.restore(records)).toMatchObject({
    messages: 10,
    deadLetters: 3,
    readers: 2,
    existing: 0,
  });
  expect(await target.deckard.restore(records)).toMatchObject(NOTHING);
});

async function finishSome({ deckard, pull, ack }, queue = 'q') {
  const pulled = await pull({ queue, amount: 5 });
  for (const each of pulled) await ack(each, { remove_message: true });
  expect(pulled).not.toEqual([]);
  return (await deckard.count()).count;
}

test('a repeat, also from a stream, undoes nothing that was done since, unless it restarts', async () => {
  const { target, records } = await backedUp();
  const { deckard, exported } = target;
  await deckard.restore(records);
  await deckard.purge({ queuePrefix: 'q' });
  await deckard.editQueue({ queue: 'q::paused', configuration: { paused: false } });
  await deckard.dlq.delete({ queuePrefix: 'q', positions: [3] });
  await deckard.dlq.deleteReader({ queuePrefix: 'q', reader: 'slow' });
  await deckard.remove({
    queue: 'full',
    ids: records.filter((each) => each.dying).map(({ id }) => id),
  });
  const before = await exported();
  for (const source of [records, records.values(), () => records])
    expect(await deckard.restore(source)).toMatchObject({ ...NOTHING, doneBefore: records.length });
  expect(await exported()).toEqual(before);
  expect(await deckard.restore(records, { restart: true })).toMatchObject({
    messages: 9,
    deadLetters: 1,
    readers: 1,
    doneBefore: 0,
  });
});

function stopAfter(restored: (totals) => boolean) {
  return {
    onProgress(totals) {
      if (restored(totals)) throw new Error('stopped');
    },
  };
}

test.each([false, true])(
  'one that was cut short goes on, and what has finished since stays so: restart %s',
  async (restart) => {
    const [original, target] = [await open(), await open()];
    await original.add(...numbered(2500));
    const records = await original.exported();
    if (restart) {
      await target.deckard.restore(records, { queuePrefix: 'q' });
      await target.deckard.purge({ queue: 'q' });
    }
    await expect(
      target.deckard.restore(records, { restart, ...stopAfter(() => true) }),
    ).rejects.toThrow('stopped');
    expect(await finishSome(target)).toBe(995);
    expect(await target.deckard.restore(records)).toMatchObject({
      messages: 1500,
      doneBefore: 1000,
    });
    expect(await target.count()).toBe(2495);
  },
);

test('a dead letter that was deleted while a restore stood still stays deleted', async () => {
  const { target, records } = await backedUp();
  const { deckard } = target;
  await expect(
    deckard.restore(
      records,
      stopAfter(({ deadLetters }) => deadLetters > 0),
    ),
  ).rejects.toThrow('stopped');
  await target.dlq('delete', { positions: [5] });
  expect(await deckard.restore(records)).toMatchObject({ deadLetters: 0, readers: 2 });
  expect((await target.entries()).map(({ position }) => position)).toEqual([3, 6]);
});

test.each([
  [{ queuePrefix: 'other' }, {}],
  [{}, { queuePrefix: 'other' }],
])('a restore of %j is known to one of %j', async (first, second) => {
  const { target, records } = await backedUp();
  await target.deckard.restore(records, first);
  await finishSome(target, 'other');
  await target.deckard.restore(records, second);
  expect([await target.count('other'), await target.count('q::paused')]).toEqual([0, 1]);
});

test("tokens of different prefixes each restore their part, and undo no other's work", async () => {
  const { target, records } = await backedUp();
  const handler = createApiHandler(target.context, { identify: byAuthorizer });
  function restoreAs(queuePrefix: string, from, options = {}) {
    async function fetch(url: string, { body }) {
      const event = eventOf(new URL(url).pathname, body);
      const caller = JSON.stringify({ rights: ['admin'], prefixes: [queuePrefix] });
      event.requestContext.authorizer = { caller };
      const result = await handler(event);
      return new Response(result.body, { status: result.statusCode });
    }
    return new Deckard({ url: 'http://127.0.0.1/', fetch }).restore(from, {
      queuePrefix,
      ...options,
    });
  }
  expect(await restoreAs('q', records)).toMatchObject({ messages: 8 });
  expect(await restoreAs('other', records)).toMatchObject({ messages: 1 });

  const part = records.filter(({ queue }) => queue === 'other');
  await target.deckard.restore(part);
  await finishSome(target, 'other');
  expect(await restoreAs('other', part)).toMatchObject({ messages: 0, doneBefore: 1 });
  expect(await restoreAs('other', part, { restart: true })).toMatchObject({ messages: 1 });
});

test('after a crash at any request, a repeat gives the whole', async () => {
  const { original, records } = await backedUp();
  for (let crashAt = 1, hasCrashed = true; hasCrashed; crashAt++) {
    const target = await open();
    target.advance(original.now() - target.now());
    let requests = 0;
    target.network.after = async () => {
      if (++requests === crashAt) throw new Error('crash');
    };
    await target.deckard.restore(records).catch(() => {});
    hasCrashed = requests >= crashAt;
    target.network.after = async () => {};
    await target.deckard.restore(records);
    expect(await listingsOf(target)).toEqual(await listingsOf(original));
  }
});

test.each([
  ['a reservation whose reply is lost', ({ storage }) => loseNextReply(storage.ledgers, 'reserve')],
  ['entries that were never written', ({ storage }) => failNext(storage.slots, 'fill')],
  ['entries whose reply is lost', ({ storage }) => loseNextReply(storage.slots, 'fill')],
])(
  'after %s, each dead letter is there once, and each reader has the same to read',
  async (_, fault) => {
    const { original, target, records } = await backedUp();
    target.context.sleep = async () => {};
    fault(target.context);
    await expect(target.deckard.restore(records)).rejects.toMatchObject({ code: 'unavailable' });
    await target.deckard.restore(records);
    async function unread({ stats, entries }) {
      const places = [0, ...(await stats()).readers.map(({ position }) => position)];
      return Promise.all(
        places.map(async (after) => (await entries({ after })).map(({ message }) => message.id)),
      );
    }
    expect(await unread(target)).toEqual(await unread(original));
  },
);

test('what exists is left alone, and no reader passes a dead letter that was there', async () => {
  const { target, records } = await backedUp();
  await target.configure({ max_attempts: 9 });
  await target.kill(1, { id: 'own' });
  await target.add({ id: 'acked', description: 'own' });
  await target.deckard.restore(records);
  expect(await target.get('acked')).toMatchObject({ description: 'own', breakpoint: '' });
  expect((await target.call('get-queue', { queue_prefix: 'q' })).configuration).toMatchObject({
    max_attempts: 9,
    remember_ms: 24 * HOUR_MS,
  });
  expect((await target.entries()).map(({ message }) => message.id)).toEqual([
    'own',
    'd0003',
    'd0005',
    'd0006',
  ]);
  expect((await target.stats()).readers).toMatchObject([{ position: 0 }, { position: 0 }]);
});

test('a paused queue delivers at no moment of a restore', async () => {
  const { target, records } = await backedUp();
  const delivered = [];
  target.network.after = async () =>
    void delivered.push(...(await target.pull({ queue: 'q::paused' })));
  await target.deckard.restore(records);
  expect([delivered, await target.count('q::paused')]).toEqual([[], 1]);
});

test('what has expired since the export is counted, and not created', async () => {
  const { target, records } = await backedUp();
  target.advance(11 * HOUR_MS);
  expect(await target.deckard.restore(records)).toMatchObject({ messages: 9, expired: 1 });
});

test('a held message outlasts its expiry, follows its log, and goes there once', async () => {
  const [original, target] = [await open(), await open()];
  await original.kill(1, { ttl_minutes: 1 });
  await original.configure({ dlq_max_bytes: (await original.stats()).bytes });
  await original.kill(2, { ttl_minutes: 1 });
  for (const { advance } of [original, target]) advance(HOUR_MS);
  const records = await original.exported();
  await target.configure({ dlq_max_bytes: 1e6 });
  target.network.after = () => target.run('dead-letters');
  await target.deckard.restore(records);
  await target.deckard.restore(records, { restart: true });
  expect((await target.entries()).map(({ message }) => message.id)).toEqual([
    'd0001',
    'd0002',
    'd0003',
  ]);
  expect([(await original.stats()).held, await target.count()]).toEqual([2, 0]);
});

test('a count that has grown past what can be imported still restores', async () => {
  const [original, target] = [await open(), await open()];
  await original.call('import', {
    messages: [{ queue: 'q', id: 'a', diagnostics: { acks: 9e12 } }],
  });
  await original.ack(await original.pullOne());
  expect(await target.deckard.restore(original.deckard.export())).toMatchObject({ messages: 1 });
});

test('a long log keeps its positions', async () => {
  const [original, target] = [await open(), await open()];
  await original.kill(700);
  await original.dlq('delete', { positions: numbered(300).map((_, n) => 2 * n + 102) });
  await target.deckard.restore(original.deckard.export());
  expect(await target.entries()).toEqual(await original.entries());
  expect(await target.stats()).toMatchObject({ entries: 400, last_position: 700 });
});

test('the first two exports, begun at once, can both go on', async () => {
  const { add, call } = await open();
  await add(...numbered(1001));
  const firsts = await Promise.all([1, 2].map(() => call('export', { part: 'messages' })));
  for (const { cursor } of firsts)
    expect((await call('export', { part: 'messages', cursor })).messages).toHaveLength(1);
});

test('a cursor tells nothing of what storage looked at, and serves only its own part', async () => {
  const { add, call, post } = await open();
  await add(...numbered(1001, () => ({ queue: 'secret' })));
  const { cursor } = await call('export', { part: 'messages', queue_prefix: 'q' });
  expect(cursor + Buffer.from(cursor, 'base64url')).not.toContain('secret');
  for (const request of [
    { part: 'logs', cursor },
    { part: 'messages', cursor: 'made-up' },
  ])
    expect((await post('export', request)).reply.error.field).toBe('cursor');
});
