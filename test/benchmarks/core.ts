/** The core in this process, on real engines. */
import '../support/offline.ts';
import { nanoid } from 'nanoid';
import { redisCache } from '#cache/redis/cache';
import { tcpTransport } from '#cache/redis/tcp';
import { parseRequest } from '#contract';
import { call, runTask, sleep } from '#core';
import { readServiceSettings } from '#runtime';
import { DynamoStorage } from '#storage/dynamodb/storage';
import { MongoStorage } from '#storage/mongodb/storage';
import { dynamoSettings } from '../support/local-server.ts';
import { recordingLog } from '../support/recording-log.ts';
import { redisCommand, startDynalite, startMongo, startRedis } from '../support/servers.ts';
import { idOf } from './stack.ts';

const patient = { timeoutMs: 120_000 };
export const [redis, mongo, dynalite] = [
  await startRedis(),
  await startMongo(),
  await startDynalite(),
];

const STORAGES = {
  MongoDB: (database) => new MongoStorage({ uri: mongo.uri, database, ...patient }),
  dynalite: (table) =>
    new DynamoStorage({
      table,
      client: { endpoint: dynalite.uri },
      createsTable: true,
      ...patient,
    }),
};

/** Its clock can be moved on. */
export async function withService(storage: string, use) {
  await redisCommand(redis.uri, 'FLUSHALL');
  let aheadMs = 0;
  const now = () => Date.now() + aheadMs;
  const cache = redisCache(tcpTransport({ uri: redis.uri, cluster: false, ...patient }), {
    keyPrefix: 'b',
    shardCount: 1,
    now,
  });
  const { scanBudget } = readServiceSettings(dynamoSettings(dynalite.uri, 'budget'));
  const context = {
    cache,
    storage: STORAGES[storage](`b${Date.now()}`),
    log: recordingLog([]),
    scanBudget,
    now,
    sleep,
    random: Math.random,
    token: nanoid,
  };
  const service = {
    context,
    call: (name, request) => call(context, name, parseRequest(name, JSON.stringify(request))),
    run: (task) => runTask(context, task, () => true),
    advance(ms: number) {
      aheadMs += ms;
    },
    async fill(count: number, fields) {
      for (let first = 0; first < count; first += 1000) {
        const messages = Array.from({ length: Math.min(1000, count - first) }, (_, n) => ({
          id: idOf(first + n),
          ...fields(first + n),
        }));
        await service.call('add', { messages });
      }
    },
  };
  await service.run('recovery');
  return use(service).finally(() => Promise.all([cache.close(), context.storage.close()]));
}

/** Runs the parts that the command line names, or all. */
export async function runParts(parts: Record<string, () => Promise<unknown>>) {
  try {
    for (const part of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(parts))
      console.log(part, await parts[part]());
  } finally {
    await Promise.all([redis, mongo, dynalite].map((each) => each.remove()));
  }
}
