/** Latency, and how it holds up as a queue grows and time passes: npm run bench:scale [-- --minutes 10] */
import assert from 'node:assert/strict';
import { parseArgs } from 'node:util';
import { LIMITS } from '#contract';
import { redisCommand } from '../support/servers.ts';
import { client } from './contenders.ts';
import {
  BATCH,
  idOf,
  inBatches,
  median,
  PAYLOAD,
  quantile,
  residentMiB,
  rounded,
  startStack,
} from './stack.ts';

const SINGLES = 2000;
const DELIVERIES = 20_000;
const ROUNDS = 9;

const { values } = parseArgs({ options: { minutes: { type: 'string', default: '10' } } });
const stack = await startStack();
const { deckard, redis, pids } = stack;

async function msOf(act) {
  const startMs = performance.now();
  await act();
  return performance.now() - startMs;
}

/** Pulls and acks DELIVERIES messages, each of which goes to the back of its queue. */
const cycle = ({ deckard }, queue: string) =>
  inBatches(DELIVERIES, async () => {
    // A pull may bring fewer than it was asked for.
    for (let amount = BATCH; amount > 0; ) {
      const { messages } = await deckard.pull({ queue, amount });
      const { results } = await deckard.ackBatch({
        messages: messages.map(({ id, receipt }) => ({ queue, id, receipt })),
      });
      assert(messages.every(({ payload }) => payload.text === PAYLOAD.text));
      assert(results.length > 0 && results.every(({ success }) => success));
      amount -= results.length;
    }
  });

async function latencies() {
  const times = { add: [], pull: [], ack: [] };
  for (let n = 0; n < 2 * SINGLES; n++) {
    const key = { queue: 'single', id: idOf(n) };
    let receipt: string;
    times.add.push(
      await msOf(() => deckard.add([{ ...key, score: 2 * SINGLES - n, payload: PAYLOAD }])),
    );
    times.pull.push(
      await msOf(async () => {
        [{ receipt }] = (await deckard.pull({ queue: 'single' })).messages;
      }),
    );
    times.ack.push(
      await msOf(async () => assert((await deckard.ack({ ...key, receipt })).success)),
    );
  }
  await deckard.purge({ queue: 'single' });
  const warm = (call: string, share: number) =>
    rounded(quantile(times[call].slice(SINGLES), share));
  return Object.keys(times).map((call) => ({
    call,
    'p50 ms': warm(call, 0.5),
    'p99 ms': warm(call, 0.99),
  }));
}

const redisBytes = async ({ uri } = redis) =>
  Number(/used_memory:(\d+)/.exec(await redisCommand(uri, 'INFO', 'memory'))[1]);

/** Each size has servers of its own, and they take turns, so that a slow spell of the machine falls on both. */
async function growth() {
  const smaller = await startStack();
  const sizes = [
    { size: 100_000, on: smaller, times: [] },
    { size: 1_000_000, on: stack, times: [] },
  ];
  for (const { size, on } of sizes) await client(on, 'long').add(size);
  for (let round = 0; round < ROUNDS; round++) {
    for (const { on, times } of sizes) times.push(await msOf(() => cycle(on, 'long')));
  }
  const rows = await Promise.all(
    sizes.map(async ({ size, on, times }) => ({
      size,
      'pulled and acked a second': Math.round((1000 * DELIVERIES) / median(times)),
      'Redis bytes each': Math.round((await redisBytes(on.redis)) / size),
    })),
  );
  await smaller.remove();
  return rows;
}

/** By Redis's own slow log, over one long queue and over many. */
async function longestScripts() {
  await redisCommand(redis.uri, 'CONFIG', 'SET', 'slowlog-log-slower-than', 1000);
  const rows = [];
  for (const [shape, queueOf] of Object.entries({
    'one queue': () => 'long',
    '1,000 queues': (n) => `many::${n % 1000}`,
  })) {
    const scope = shape === 'one queue' ? { queue: 'long' } : { queuePrefix: 'many' };
    const pull = async () => (await deckard.pull({ ...scope, amount: LIMITS.batchItems })).messages;
    const ack = async (fields) =>
      deckard.ackBatch({
        messages: (await pull()).map(({ queue, id, receipt }) => ({
          queue,
          id,
          receipt,
          ...fields,
        })),
      });
    const acts = {
      add: () =>
        deckard.call('add', {
          messages: Array.from({ length: LIMITS.bulkItems }, (_, n) => ({
            queue: queueOf(n),
            id: idOf(2e6 + n),
            score: 1,
          })),
        }),
      'pull, ack': () => ack({ lockMs: 1 }),
      'pull that ends 1,000 locks, ack with removal': () => ack({ removeMessage: true }),
    };
    for (const [act, run] of Object.entries(acts)) {
      await redisCommand(redis.uri, 'SLOWLOG', 'RESET');
      await run();
      const micros = (await redisCommand(redis.uri, 'SLOWLOG', 'GET', 128)).map(
        ([, , took]) => took,
      );
      rows.push({ shape, act, 'longest ms': rounded(Math.max(...micros) / 1000, 1) });
    }
  }
  return rows;
}

/** A small queue, so that each message's history reaches its full length. */
async function endurance(minutes: number) {
  const size = 2 * DELIVERIES;
  const [queue, before] = [client(stack, 'cycling'), await redisBytes()];
  await queue.add(size);
  const rows = [];
  for (let minute = 1; minute <= minutes; minute++) {
    const samples = [];
    for (
      const endMs = Date.now() + 60_000;
      Date.now() < endMs;
      samples.push(residentMiB(pids.server))
    )
      await cycle(stack, 'cycling');
    rows.push({
      minute,
      deliveries: samples.length * DELIVERIES,
      "server's MiB": median(samples),
      'Redis bytes each': Math.round(((await redisBytes()) - before) / size),
    });
  }
  await queue.close();
  return rows;
}

try {
  console.table(await latencies());
  console.table(await growth());
  console.table(await longestScripts());
  console.table(await endurance(Number(values.minutes)));
} finally {
  await stack.remove();
}
