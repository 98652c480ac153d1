/** The built server, with its default settings, on a Redis and a MongoDB of its own. Measures by /proc. */
import { readFileSync } from 'node:fs';
import { Deckard } from '#client';
import { withOwnData } from '../support/folders.ts';
import { mongoSettings, redisSettings } from '../support/local-server.ts';
import { Process } from '../support/processes.ts';
import { startMongo, startRedis } from '../support/servers.ts';

export const PAYLOAD = { text: 'x'.repeat(256 - '{"text":""}'.length) };
export const BATCH = 100;
const LOOPS = 8;

export async function startBuiltServer(settings: object, checkout = '.') {
  const flags = process.env.DECKARD_BENCH_NODE_FLAGS?.split(' ') ?? [];
  const server = new Process(
    [process.execPath, ...flags, `${checkout}/dist/cli/index.mjs`, 'serve', '--port', '0'],
    /Listening on (http:[^"]+)/,
    withOwnData({ ...settings }),
  );
  const [, url] = await server.start();
  return { server, url };
}

export async function startStack() {
  const [redis, mongo] = [await startRedis(), await startMongo()];
  const { server, url } = await startBuiltServer({
    ...redisSettings(redis.uri, 'bench'),
    ...mongoSettings(mongo.uri, 'bench'),
  });
  return {
    url,
    redis,
    mongo,
    deckard: new Deckard({ url }),
    pids: {
      client: process.pid,
      server: server.pid,
      Redis: redis.process.pid,
      MongoDB: mongo.process.pid,
    },
    async remove() {
      await server.stop('SIGTERM');
      await Promise.all([redis.remove(), mongo.remove()]);
    },
  };
}

export function cpuMs(pid: number): number {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return 10 * (Number(fields[11]) + Number(fields[12]));
}

/** 0 for a process that is exiting. */
export function residentMiB(pid: number): number {
  const [, kib = 0] = /VmRSS:\s+(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8')) ?? [];
  return Math.round(Number(kib) / 1024);
}

export const quantile = (values: number[], share: number) =>
  values.toSorted((one, other) => one - other)[Math.floor(share * values.length)];

export const median = (values: number[]) => quantile(values, 0.5);
export const rounded = (value: number, digits = 2) => Number(value.toFixed(digits));

/** 20 bytes, in no useful order. */
export const idOf = (n: number) =>
  `${(Math.imul(n + 1, 0x9e3779b1) >>> 0).toString(16).padStart(8, '0')}-${String(n).padStart(11, '0')}`;

export const inLoops = (loop: () => Promise<unknown>) =>
  Promise.all(Array.from({ length: LOOPS }, loop));

/** Has the loops share out `count` messages, a batch at a time. */
export async function inBatches(count: number, handle: (numbers: number[]) => Promise<unknown>) {
  let next = 0;
  async function loop() {
    while (next < count) {
      const first = next;
      next += BATCH;
      await handle(Array.from({ length: BATCH }, (_, n) => first + n));
    }
  }
  await inLoops(loop);
}
