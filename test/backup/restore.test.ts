import { expect, test } from 'vitest';
import { failNext, loseNextReply } from '../support/faults.ts';
import { numbered, openService } from '../support/service.ts';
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
  await original.configure({ dlq_max_bytes: 1500 });
  await original.kill(3, { ttl_minutes: 1 });
  for (const { advance } of [original, target]) advance(HOUR_MS);
  const records = await original.exported();
  await target.configure({ dlq_max_bytes: 1e6 });
  target.network.after = () => target.run('dead-letters');
  await target.deckard.restore(records);
  await target.deckard.restore(records);
  expect((await target.entries()).map(({ message }) => message.id)).toEqual([
    'd0001',
    'd0002',
    'd0003',
  ]);
  expect([(await original.stats()).held, await target.count()]).toEqual([1, 0]);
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
