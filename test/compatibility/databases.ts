/** Copies whole databases to and from JSON with their own clients, so that no code of ours reads a row. */
import {
  DeleteItemCommand,
  DynamoDBClient,
  PutItemCommand,
  paginateScan,
} from '@aws-sdk/client-dynamodb';
import { Redis } from 'ioredis';
import { BSON, MongoClient } from 'mongodb';

const CANONICAL = { relaxed: false };

async function withDynamo(endpoint: string, use) {
  const client = new DynamoDBClient({ endpoint });
  return use(client).finally(() => client.destroy());
}

async function withMongo(uri: string, database: string, use) {
  const client = new MongoClient(uri);
  return use(client.db(database)).finally(() => client.close());
}

async function withRedis(uri: string, use) {
  const client = new Redis(uri, { protocol: 2 });
  return use(client).finally(() => client.disconnect());
}

/** Rows are items as they go over the wire. */
export const dynamodb = {
  dump: (uri: string, TableName: string) =>
    withDynamo(uri, async (client) => {
      const items = [];
      for await (const { Items } of paginateScan({ client }, { TableName })) items.push(...Items);
      return items;
    }),
  load: (uri: string, TableName: string, items) =>
    withDynamo(uri, (client) =>
      Promise.all(items.map((Item) => client.send(new PutItemCommand({ TableName, Item })))),
    ),
  loseSlot: (uri: string, TableName: string, prefix: string, position: number) =>
    withDynamo(uri, (client) => {
      const Key = { pk: { S: `slot#${position}#${prefix}` }, sk: { S: 'slot' } };
      return client.send(new DeleteItemCommand({ TableName, Key }));
    }),
};

/** Rows are documents in canonical Extended JSON, each with the name of its collection. */
export const mongodb = {
  dump: (uri: string, database: string) =>
    withMongo(uri, database, async (db) => {
      const rows = [];
      for (const { collectionName: collection } of await db.collections()) {
        for await (const document of db.collection(collection).find({}, { promoteValues: false }))
          rows.push({ collection, document: BSON.EJSON.serialize(document, CANONICAL) });
      }
      return rows;
    }),
  load: (uri: string, database: string, rows) =>
    withMongo(uri, database, async (db) => {
      for (const { collection, document } of rows)
        await db.collection(collection).insertOne(BSON.EJSON.deserialize(document, CANONICAL));
    }),
  loseSlot: (uri: string, database: string, prefix: string, position: number) =>
    withMongo(uri, database, (db) =>
      db.collection('deckard_dead_letters').deleteOne({ prefix, position }),
    ),
};

const COMMAND_THAT_RESTORES = {
  hash: async (client, key) => ['HSET', key, ...(await client.call('HGETALL', key))],
  async zset(client, key) {
    const membersAndScores = await client.zrange(key, 0, -1, 'WITHSCORES');
    return ['ZADD', key, ...membersAndScores.reverse()];
  },
};

/** The prefix of the keys that a recording holds, which its stored checkpoint also names. */
export const recordedKeyPrefix = (storage: string) => `kept:${storage}:deckard`;

/** Rows are commands. Each key has `<prefix>` where the deployment's own prefix was. */
export const redis = {
  dump: (uri: string, keyPrefix: string) =>
    withRedis(uri, async (client) => {
      const commands = [];
      for (const key of (await client.keys(`{${keyPrefix}:*`)).sort()) {
        const [name, , ...values] = await COMMAND_THAT_RESTORES[await client.type(key)](
          client,
          key,
        );
        commands.push([name, key.replace(keyPrefix, '<prefix>'), ...values]);
      }
      return commands;
    }),
  load: (uri: string, keyPrefix: string, commands) =>
    withRedis(uri, async (client) => {
      for (const [name, key, ...values] of commands)
        await client.call(name, key.replace('<prefix>', keyPrefix), ...values);
    }),
};
