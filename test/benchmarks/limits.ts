/** What the largest records, backlogs and faults cost: npm run bench:limits [-- PART...] */
import '../support/offline.ts';
import { callAt, intercept, sleep, takeReadings } from '#core';
import { dynamoSettings, mongoSettings } from '../support/local-server.ts';
import { redisCommand } from '../support/servers.ts';
import { workWidestMessages } from '../support/widest.ts';
import { dynalite, mongo, redis, runParts, withService } from './core.ts';
import { rounded } from './stack.ts';

const MINUTE_MS = 60_000;

async function secondsFor(work: () => Promise<unknown>) {
  const startMs = performance.now();
  await work();
  return rounded((performance.now() - startMs) / 1000, 1);
}

async function widest(settings: object) {
  const rows = {};
  await redisCommand(
    redis.uri,
    'CONFIG',
    'SET',
    'slowlog-log-slower-than',
    1000,
    'slowlog-max-len',
    10_000,
  );
  await redisCommand(redis.uri, 'SLOWLOG', 'RESET');
  await workWidestMessages(redis.uri, settings, 1100, async (step) => {
    const log = (await redisCommand(redis.uri, 'SLOWLOG', 'GET', 10_000)).filter(
      ([, , , [command]]) => /^eval/i.test(command),
    );
    rows[`${step}: longest script, ms`] = rounded(
      Math.max(0, ...log.map(([, , micros]) => micros)) / 1000,
      0,
    );
    console.error(`${step}: done`);
    await redisCommand(redis.uri, 'SLOWLOG', 'RESET');
  });
  return rows;
}

/** Redis goes back to before the adds, as a replica that was behind would have it. */
const failover = (storage: string) =>
  withService(storage, async ({ fill, run, call }) => {
    await fill(5000, (n) => ({ queue: `q::${n}` }));
    const copyAll =
      "for _, key in ipairs(redis.call('KEYS', '*')) do redis.call('COPY', key, key, 'DB', 1) end";
    await redisCommand(redis.uri, 'EVAL', copyAll, 0);
    await fill(5000, (n) => ({ queue: `q::${n}`, id: 'late' }));
    await redisCommand(redis.uri, 'SWAPDB', 0, 1);
    const seconds = await secondsFor(() => call('count', {}).then(() => run('recovery')));
    return { messages: (await call('count', {})).count, seconds };
  });

const PARTS = {
  'widest-mongodb': () => widest(mongoSettings(mongo.uri, 'widest')),
  'widest-dynalite': () => widest(dynamoSettings(dynalite.uri, 'widest')),
  'failover-mongodb': () => failover('MongoDB'),
  'failover-dynalite': () => failover('dynalite'),

  locks: () =>
    withService('MongoDB', async ({ fill, call, advance }) => {
      await fill(200_000, () => ({ queue: 'q', delay_ms: 60 * MINUTE_MS }));
      await call('add', {
        messages: [{ queue: 'q', id: 'urgent', score: 1, delay_ms: 60 * MINUTE_MS }],
      });
      advance(61 * MINUTE_MS);
      let pulls = 1;
      const seconds = await secondsFor(async () => {
        while ((await call('pull', { queue: 'q', max_score: 5 })).messages.length === 0) pulls++;
      });
      return { pulls, seconds };
    }),

  expiry: () =>
    withService('MongoDB', async ({ fill, run, advance, context }) => {
      await fill(100_000, (n) => ({ queue: `q::${n}`, ttl_minutes: 60 }));
      advance(61 * MINUTE_MS);
      for (const [name, engine] of Object.entries({
        cache: context.cache,
        storage: context.storage,
      }))
        context[name] = intercept((path, args) => sleep(4).then(() => callAt(engine, path, args)));
      const seconds = await secondsFor(() => run('ttl'));
      return { left: (await context.cache.listings.count(null)).count, seconds };
    }),

  scan: () =>
    withService('MongoDB', async ({ fill, run, advance, context }) => {
      await fill(1_000_000, (n) => ({ queue: `q::${n % 100_000}` }));
      advance(MINUTE_MS);
      const { lastPassAtMs } = await takeReadings(context);
      await redisCommand(redis.uri, 'CONFIG', 'RESETSTAT');
      let [runs, repairs] = [0, 0];
      const startMs = context.now();
      for (; runs % 10 > 0 || (await takeReadings(context)).lastPassAtMs === lastPassAtMs; runs++) {
        const nextMs = context.now() + MINUTE_MS;
        repairs += (await run('recovery')).handled;
        advance(nextMs - context.now());
      }
      const [, commands] = /total_commands_processed:(\d+)/.exec(
        await redisCommand(redis.uri, 'INFO', 'stats'),
      );
      return {
        hours: rounded((context.now() - startMs) / 60 / MINUTE_MS, 1),
        repairs,
        commands: Number(commands),
      };
    }),
};

await runParts(PARTS);
