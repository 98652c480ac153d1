/** The example crawler at full size, on real Redis and MongoDB: npm run bench:crawl */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mongoSettings, redisSettings, startLocalServer } from '../support/local-server.ts';
import { startMongo, startRedis } from '../support/servers.ts';

const [redis, mongo] = [await startRedis(), await startMongo()];
const server = await startLocalServer({
  ...redisSettings(redis.uri, 'bench'),
  ...mongoSettings(mongo.uri, 'bench'),
});
const crawler = spawn(
  process.execPath,
  ['--import', 'tsx', 'examples/crawler/main.ts', '--sites', '5000', '--backlog', '100000'],
  { stdio: 'inherit', env: { ...process.env, DECKARD_URL: server.url } },
);
[process.exitCode] = await once(crawler, 'exit');
await Promise.all([server, redis, mongo].map((each) => each.remove()));
