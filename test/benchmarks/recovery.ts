/** Times the rebuild of an empty Redis from MongoDB: npm run bench:recovery [-- COUNT...] */
import { setTimeout as sleep } from 'node:timers/promises';
import { nanoid } from 'nanoid';
import { MongoStorage } from '#storage/mongodb/storage';
import { mongoSettings, redisSettings, startLocalServer } from '../support/local-server.ts';
import { additionOf, stateOf } from '../support/records.ts';
import { redisCommand, startMongo, startRedis } from '../support/servers.ts';
import { residentMiB } from './stack.ts';

const QUEUES = 100;
const BATCH = 1000;
const content = { string_payload: JSON.stringify('x'.repeat(256)) };

async function fill(uri: string, count: number) {
  const storage = new MongoStorage({ uri, database: 'bench', timeoutMs: 60_000 });
  for (let first = 0; first < count; first += BATCH) {
    const additions = Array.from({ length: Math.min(BATCH, count - first) }, (_, n) =>
      additionOf(nanoid(20), {
        queue: `q${n % QUEUES}`,
        generation: nanoid(12),
        content,
        state: stateOf({ score: Date.now() }),
      }),
    );
    await storage.put(additions);
  }
  await storage.close();
}

async function measure(count: number) {
  const [redis, mongo] = [await startRedis(), await startMongo()];
  await fill(mongo.uri, count);
  const server = await startLocalServer({
    ...redisSettings(redis.uri, 'bench'),
    ...mongoSettings(mongo.uri, 'bench'),
  });
  const startMs = performance.now();
  const samples = [];
  do {
    await sleep(100);
    samples.push(residentMiB(server.process.pid));
  } while ((await (await fetch(`${server.url}/health`)).json()).recovering);
  const seconds = Number(((performance.now() - startMs) / 1000).toFixed(1));
  const recovered = (await server.call('count')).count;
  const redisBytes = /used_memory:(\d+)/.exec(await redisCommand(redis.uri, 'INFO', 'memory'))[1];
  await Promise.all([server, redis, mongo].map((each) => each.remove()));
  if (recovered !== count) throw new Error(`Only ${recovered} of ${count} came back`);
  return {
    messages: count,
    seconds,
    'peak MiB, first half': Math.max(...samples.slice(0, samples.length / 2 + 1)),
    'peak MiB': Math.max(...samples),
    'Redis bytes each': Math.round(redisBytes / count),
  };
}

const counts = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [100_000, 1_000_000];
const rows = [];
for (const count of counts) rows.push(await measure(count));
console.table(rows);
