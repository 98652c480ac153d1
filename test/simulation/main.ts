import { randomUUID } from 'node:crypto';
import { parseArgs } from 'node:util';
import { redisCache } from '#cache/redis/cache';
import { tcpTransport } from '#cache/redis/tcp';
import { redisCommand, startRedis } from '../support/servers.ts';
import { simulate } from './simulate.ts';

const USAGE = `npm run simulate -- [options]
  --seed N      the first seed (default: a random one)
  --seeds N     how many to run (default: one if --seed is given, else until time is up)
  --minutes N   how long to run (default: one minute, unless --seeds or --seed is given)
  --redis       run the scripts on a real Redis, instead of the embedded Lua
  --trace       print every step`;

const text = { type: 'string' };
const flag = { type: 'boolean' };
const { values } = parseArgs({
  options: { seed: text, seeds: text, minutes: text, redis: flag, trace: flag, help: flag },
});
const first = Number(values.seed ?? Math.floor(Math.random() * 1e9));
const seeds = Number(values.seeds ?? (values.seed && !values.minutes ? 1 : Infinity));
const minutes = Number(values.minutes ?? (seeds === Infinity ? 1 : Infinity));
if (values.help || !(Number.isInteger(first) && seeds > 0 && minutes > 0)) {
  console.log(USAGE);
  process.exit(values.help ? 0 : 2);
}

const redis = values.redis ? await startRedis() : undefined;
const transport = redis && tcpTransport({ uri: redis.uri, cluster: false });
const openCache =
  redis && ((now) => redisCache(transport, { keyPrefix: randomUUID(), shardCount: 1, now }));

const totals = { passed: 0, failed: 0, operations: 0 };
const endMs = Date.now() + minutes * 60_000;
let seed = first;
for (; seed < first + seeds && Date.now() < endMs; seed++) {
  const { failure, operations, history } = await simulate(seed, openCache);
  for (const [atMs, what, details] of values.trace ? history : [])
    console.log(atMs, what, JSON.stringify(details) ?? '');
  if (failure) console.log(failure);
  totals[failure ? 'failed' : 'passed']++;
  totals.operations += operations;
  if (redis) await redisCommand(redis.uri, 'FLUSHALL');
  if ((seed - first + 1) % 1000 === 0) console.log(`... ${seed - first + 1} seeds`);
}
await transport?.close();
await redis?.remove();

console.log(`Seeds ${first} to ${seed - 1}: ${totals.operations} requests and task runs`);
console.log(`${totals.passed} passed, ${totals.failed} failed`);
process.exitCode = totals.failed > 0 ? 1 : 0;
