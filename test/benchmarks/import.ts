/** The command's memory while it adds a large file: npm run bench:import [-- COUNT...] */
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { Readable } from 'node:stream';
import { mongoSettings, redisSettings, startLocalServer } from '../support/local-server.ts';
import { startMongo, startRedis } from '../support/servers.ts';

const FORMATS = {
  jsonl: ['', (n) => `{"id": "page-${n}", "payload": {"url": "https://example.com/${n}"}}\n`],
  csv: ['id,url\n', (n) => `page-${n},https://example.com/${n}\n`],
};

function* fileOf([header, lineOf], count: number) {
  yield header;
  for (let first = 0; first < count; first += 1000)
    yield Array.from({ length: 1000 }, (_, n) => lineOf(first + n)).join('');
}

const [redis, mongo] = [await startRedis(), await startMongo()];
const server = await startLocalServer({
  ...redisSettings(redis.uri, 'bench'),
  ...mongoSettings(mongo.uri, 'bench'),
});
const rows = [];
for (const count of process.argv.length > 2
  ? process.argv.slice(2).map(Number)
  : [100_000, 1_000_000]) {
  for (const [format, parts] of Object.entries(FORMATS)) {
    const [queue, startMs] = [format + count, performance.now()];
    const command = spawn(
      process.execPath,
      ['dist/cli/index.mjs', 'add', queue, '--url', server.url],
      { stdio: ['pipe', 'ignore', 'ignore'] },
    );
    Readable.from(fileOf(parts, count)).pipe(command.stdin);
    let peakKiB = 0;
    const sampling = setInterval(() => {
      peakKiB = Math.max(
        peakKiB,
        Number(execFileSync('ps', ['-o', 'rss=', '-p', String(command.pid)])),
      );
    }, 250);
    await once(command, 'exit');
    clearInterval(sampling);
    const seconds = Math.round((performance.now() - startMs) / 1000);
    rows.push({
      format,
      ...(await server.call('count', { queue })),
      seconds,
      'peak MiB': Math.round(peakKiB / 1024),
    });
  }
}
await Promise.all([server, redis, mongo].map((each) => each.remove()));
console.table(rows);
