import { expect, test } from 'vitest';
import { CACHE, STORAGE } from '../support/engines.ts';
import { added, numbered, onEachStack, openService } from '../support/service.ts';
import { type Deployment, fillWithEverything, HOUR_MS, listingsOf, withClient } from './backup.ts';

async function copy(from: Deployment, service) {
  const to = await withClient(service);
  to.advance(from.now() - to.now());
  await to.deckard.restore(from.deckard.export());
  return to;
}

const idsIn = (records) => records.filter(({ kind }) => kind === 'message').map(({ id }) => id);

test.skipIf(![CACHE.redis, STORAGE.mongodb, STORAGE.dynalite].every((each) => each.isAvailable))(
  'from MongoDB to DynamoDB and back, the listings are the same',
  async () => {
    const first = await withClient(await openService(CACHE.redis, STORAGE.mongodb));
    await fillWithEverything(first);
    const second = await copy(first, await openService(CACHE.redis, STORAGE.dynalite));
    const third = await copy(second, await openService(CACHE.redis, STORAGE.mongodb));
    const listings = await listingsOf(first);
    expect([await listingsOf(second), await listingsOf(third)]).toEqual([listings, listings]);
    expect(await third.exported()).toEqual(await first.exported());
  },
);

onEachStack((openStack) => {
  const open = async () => withClient(await openStack());

  test('a copy shows the same, and goes on as the original does', async () => {
    const original = await open();
    await fillWithEverything(original);
    const restored = await copy(original, await openStack());
    expect(await listingsOf(restored)).toEqual(await listingsOf(original));
    expect(await restored.add({ id: 'finished' })).toEqual(added(0, 0, 1));

    async function nextDay({ advance, pull, ack, get }: Deployment) {
      advance(23 * HOUR_MS);
      const pulled = await pull();
      for (const each of pulled) await ack(each);
      const after = await Promise.all(pulled.map(({ id }) => get(id)));
      return [pulled.map(({ run_id }) => run_id), after.map(({ run_id: _, ...rest }) => rest)];
    }
    expect(await nextDay(restored)).toEqual(await nextDay(original));
  });

  test('a leased message restores as ready, with the same run and no attempt used', async () => {
    const original = await open();
    await original.add({ id: 'a' });
    const { run_id } = await original.pullOne();
    const { pullOne, ack, get } = await copy(original, await openStack());
    const delivery = await pullOne();
    expect(delivery).toMatchObject({ id: 'a', run_id, attempt: 1 });
    await ack(delivery);
    expect((await get('a')).run_id).not.toBe(run_id);
  });

  test('an export misses no message that is worked and added again between its pages', async () => {
    const { add, pull, ack, network, exported } = await open();
    const messages = numbered(40, () => ({ string_payload: 'x'.repeat(200_000) }));
    for (const message of messages) await add(message);
    let pages = 0;
    network.after = async () => {
      for (const each of await pull({ amount: 7 })) await ack(each, { score: 100 - pages });
      await add({ id: `m${39 - pages++}` });
    };
    expect(idsIn(await exported()).sort()).toEqual(messages.map(({ id }) => id).sort());
    expect(pages).toBeGreaterThan(3);
  });

  test('an export of a prefix has nothing of another, and none needs a warm cache', async () => {
    const deployment = await open();
    await fillWithEverything(deployment);
    const before = await deployment.exported({ queuePrefix: 'q' });
    const names = new Set(before.map(({ queue, queuePrefix }) => queue ?? queuePrefix));
    expect(names).toEqual(new Set(['q', 'q::paused']));
    await deployment.loseCache();
    expect(await deployment.exported({ queuePrefix: 'q' })).toEqual(before);
  });
});
