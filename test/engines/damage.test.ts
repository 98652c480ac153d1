/** Records and keys that something other than the service has changed. */
import { MongoClient } from 'mongodb';
import { describe, expect, test } from 'vitest';
import { COUNT_IDLE_MS, keyText } from '#core';
import { messageKey } from '#storage/dynamodb/keys';
import { Table } from '#storage/dynamodb/table';
import {
  CACHE,
  closing,
  onEach,
  openDynamo,
  openMongo,
  servers,
  uniqueName,
} from '../support/engines.ts';
import { onOwnRedis } from '../support/own-redis.ts';
import { numbered, openService, SUCCESS } from '../support/service.ts';

const bad = { queue: 'q', id: 'bad' };

const TAMPERABLE = [
  {
    name: 'dynalite',
    isAvailable: true,
    open: (table) => ({
      storage: openDynamo(servers.dynalite, { table }),
      set: (field, value) =>
        closing(new Table({ table, client: { endpoint: servers.dynalite } })).update(
          messageKey(bad),
          { update: `SET #${field} = :value`, values: { ':value': value } },
          'NONE',
        ),
    }),
  },
  {
    name: 'mongodb',
    isAvailable: 'mongodb' in servers,
    open: (database) => ({
      storage: openMongo(servers.mongodb, { database }),
      set: (field, value) =>
        closing(new MongoClient(servers.mongodb))
          .db(database)
          .collection('deckard_messages')
          .updateOne({ _id: keyText(bad) }, { $set: { [field]: value } }),
    }),
  },
];

onEach(TAMPERABLE, (open) => {
  async function withDamaged(field, value) {
    const { storage, set } = open(uniqueName());
    const service = await openService(CACHE.memory, { open: () => storage });
    await service.add({ ...bad, score: 1 }, { id: 'good', score: 2 });
    await set(field, value);
    return service;
  }

  test.each([
    ['v', 2],
    ['state', '["secret'],
    ['payload', '{secret'],
    ['payload', 5],
    ['revision', 'secret'],
  ])(
    'a message whose %s is %j is reported, passed over, and can be removed',
    async (field, value) => {
      const { pullIds, post, call, logged } = await withDamaged(field, value);
      expect(await pullIds({ amount: 1 })).toEqual(['good']);
      expect(logged).toContainEqual(expect.objectContaining({ level: 'error', ...bad }));
      expect((await post('get-by-id', bad)).reply.error.message).toContain('cannot be read');
      expect(JSON.stringify(logged)).not.toContain('secret');
      expect(await call('remove', { queue: 'q', ids: ['bad'] })).toMatchObject({
        storage_removed: 1,
      });
    },
  );

  test.each([
    ['v', 2],
    ['state', '[]'],
  ])(
    'an add that meets a message whose %s is %j leaves the others deliverable',
    async (field, value) => {
      const { post, call, pullIds, advance } = await withDamaged(field, value);
      const messages = ['a', 'bad', 'b'].map((id) => ({ queue: 'q', id }));
      expect((await post('add', { messages })).status).toBe(500);
      advance(1);
      expect(await call('import', { messages: [bad, { queue: 'q', id: 'c' }] })).toMatchObject({
        created_count: 1,
      });
      expect(await pullIds()).toEqual(['good', 'a', 'b', 'c']);
    },
  );

  test('recovery reports a record of a later format, and neither it nor an add overwrites it', async () => {
    const { loseCache, run, pullIds, post, call } = await withDamaged('v', 2);
    await loseCache();
    expect(await run('recovery')).toEqual({ handled: 1, failed: 1, done: true });
    expect(await pullIds()).toEqual(['good']);
    expect((await post('add', { messages: [bad] })).status).toBe(500);
    expect(await call('remove', { queue: 'q', ids: ['bad'] })).toMatchObject({
      storage_removed: 1,
    });
  });
});

describe.skipIf(!servers.redis)('redis', () => {
  test('a damaged entry stops no other, and each is delivered once', async () => {
    const { add, redis, pullIds, run, count } = await onOwnRedis();
    await add({ ...bad, score: 1 }, { id: 'good', score: 2 });
    await redis('HSET', '{p:v3:0/1}:entries:q', 'bad', 'rubbish');
    expect(await pullIds()).toEqual(['bad', 'good']);
    await run('recovery');
    expect([await pullIds(), await count()]).toEqual([[], 2]);
  });

  test('when full it refuses adds, and can still be worked off', async () => {
    const { add, redis, post, pullOne, ack, call, advance, run, count } = await onOwnRedis();
    await add(...numbered(3, (n) => ({ score: n + 1, ttl_minutes: n + 1 })));
    await redis('CONFIG', 'SET', 'maxmemory', 1);
    // The add that finds it full is stored by then, and so is delivered like any other.
    await add({ id: 'last', ttl_minutes: 1 });
    expect((await post('add', { messages: [{ queue: 'q', id: 'more' }] })).status).toBe(503);
    expect(await count()).toBe(4);
    expect(await ack(await pullOne(), { remove_message: true })).toMatchObject(SUCCESS);
    await call('remove', { queue: 'q', ids: ['m2'] });
    advance(120_000);
    await run('ttl');
    expect(await count()).toBe(0);
  });

  test('flushed scripts are loaded again, and an emptied queue leaves no key once its counts are forgotten', async () => {
    const { add, redis, pullOne, ack, advance, run } = await onOwnRedis();
    await add({ id: 'a', ttl_minutes: 5 });
    const delivery = await pullOne();
    await redis('SCRIPT', 'FLUSH');
    await ack(delivery, { remove_message: true });
    advance(COUNT_IDLE_MS);
    await run('metrics');
    expect(await redis('KEYS', '*')).toEqual(['{p:v3:0/1}:shard']);
  });
});
