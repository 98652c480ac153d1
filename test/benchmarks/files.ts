/** The command's memory while it adds a large file: npm run bench:files [-- COUNT...] */
import { mongoSettings, redisSettings, startLocalServer } from '../support/local-server.ts';
import { startMongo, startRedis } from '../support/servers.ts';
import { measureCommand } from './command.ts';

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
    const queue = format + count;
    const cost = await measureCommand(['add', queue, '--url', server.url], fileOf(parts, count));
    rows.push({
      format,
      ...(await server.call('count', { queue })),
      ...cost,
    });
  }
}
await Promise.all([server, redis, mongo].map((each) => each.remove()));
console.table(rows);
