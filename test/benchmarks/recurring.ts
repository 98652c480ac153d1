/** What schedules, reconciling and remembering cost: npm run bench:recurring [-- PART...] */
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { Deckard } from '#client';
import { startTestQueue } from '#testing';
import {
  dynamoSettings,
  mongoSettings,
  redisSettings,
  startLocalServer,
} from '../support/local-server.ts';
import { redisCommand } from '../support/servers.ts';
import { measureCommand } from './command.ts';
import { dynalite, mongo, redis, runParts, withService } from './core.ts';
import { idOf, median, rounded } from './stack.ts';

const DAY_MS = 86_400_000;
const ZONES = ['America/New_York', 'Europe/Paris', 'Asia/Tokyo', 'Australia/Sydney', 'UTC'];

async function msOf(act: () => Promise<unknown>): Promise<number> {
  const startMs = performance.now();
  await act();
  return rounded(performance.now() - startMs, 0);
}

const claimsOf = ({ messages }, fields = {}) =>
  messages.map(({ queue, id, receipt }) => ({ queue, id, receipt, ...fields }));

async function withServer(storage: object, use) {
  const server = await startLocalServer({
    ...redisSettings(redis.uri, `b${Date.now()}`),
    ...storage,
  });
  return use(server.url).finally(server.remove);
}

/** A day passes between rounds, so no round can use the slots that the one before worked out. */
const cronAcks = (storage: string) =>
  withService(storage, async ({ fill, call, advance }) => {
    const scheduleOf = (n: number) => ({
      cron: `${n % 50} 2 * * *`,
      time_zone: ZONES[n % 5],
      jitter_ms: 1_800_000,
    });
    await fill(1000, () => ({ queue: 'plain' }));
    await fill(1000, (n) => ({ queue: 'cron', schedule: scheduleOf(n) }));
    const times = { plain: [], cron: [] };
    for (let round = 0; round < 15; round++) {
      advance(2 * DAY_MS);
      for (const queue of Object.keys(times)) {
        const messages = claimsOf(await call('pull', { queue, amount: 1000 }));
        assert.equal(messages.length, 1000);
        times[queue].push(await msOf(() => call('ack-batch', { messages })));
      }
    }
    return { 'plain ms': median(times.plain), 'cron ms': median(times.cron) };
  });

const remembering = (storage: string, count: number) =>
  withService(storage, async ({ fill, call, run }) => {
    const usedBytes = async () =>
      Number(/used_memory:(\d+)/.exec(await redisCommand(redis.uri, 'INFO', 'memory'))[1]);
    async function rebuildMs() {
      await redisCommand(redis.uri, 'FLUSHALL');
      return msOf(() => run('recovery'));
    }
    await call('edit-queue', { queue_prefix: 'q', configuration: { remember_ms: DAY_MS } });
    await fill(count / 100, () => ({ queue: 'q::live' }));
    const before = { 'rebuild ms': await rebuildMs(), 'Redis bytes': await usedBytes() };
    const batchAt = (first: number) =>
      Array.from({ length: 1000 }, (_, n) => ({ queue: 'q::done', id: idOf(first + n) }));
    for (let first = 0; first < count; first += 1000) {
      await call('add', { messages: batchAt(first) });
      const pulled = await call('pull', { queue: 'q::done', amount: 1000 });
      await call('ack-batch', { messages: claimsOf(pulled, { remove_message: true }) });
    }
    const after = { 'Redis bytes': await usedBytes(), 'rebuild ms': await rebuildMs() };
    assert.equal((await call('add', { messages: batchAt(0) })).skipped_count, 1000);
    return { before, after };
  });

function* customers(count: number, plan: string) {
  yield 'id,queue,plan,schedule.time_zone\n';
  for (let n = 0; n < count; n++)
    yield `${idOf(n)},sync::${n % 10_000},${n % 10 ? 'free' : plan},${ZONES[n % 5]}\n`;
}

await runParts({
  cron: async () => ({ MongoDB: await cronAcks('MongoDB'), dynalite: await cronAcks('dynalite') }),

  async reconcile() {
    const rows = {};
    for (const count of [10_000, 100_000]) {
      await withServer(mongoSettings(mongo.uri, `r${count}`), async (url) => {
        const run = (plan: string) =>
          measureCommand(
            ['reconcile', 'sync', '--prefix', '--cron', '0 2 * * *', '--url', url],
            customers(count, plan),
          );
        rows[`${count}, all new`] = await run('pro');
        rows[`${count}, no change`] = await run('pro');
        rows[`${count}, a tenth changed`] = await run('team');
        const found = new Deckard({ url }).find({ queuePrefix: 'sync', id: idOf(9999) });
        rows[`${count}, find`] = {
          ms: await msOf(async () => assert.ok((await found.next()).value)),
        };
      });
    }
    return rows;
  },

  remembered: () => remembering('MongoDB', 1_000_000),
  'remembered-on-dynalite': () => remembering('dynalite', 50_000),

  quota: () =>
    withServer(dynamoSettings(dynalite.uri, 'quota'), async (url) =>
      execFileSync(
        process.execPath,
        ['--import', 'tsx', 'examples/sync/main.ts', '--customers', '500'],
        {
          env: { ...process.env, DECKARD_URL: url },
          encoding: 'utf8',
        },
      ),
    ),

  async month() {
    const { deckard, advance, drain, stop } = await startTestQueue();
    await deckard.add([{ queue: 'q', id: 'a', schedule: { cron: '0 2 * * *' } }]);
    const ms = await msOf(async () => {
      for (let day = 0; day < 30; day++) {
        await advance(DAY_MS);
        assert.equal((await drain({ queue: 'q' }, () => {})).settled, 1);
      }
    });
    await stop();
    return { ms };
  },
});
