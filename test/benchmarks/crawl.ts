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
// Two cores cannot visit 5,000 sites a second, so a smaller run shows the limits binding.
for (const sites of ['5000', '200']) {
  const args = [
    '--import',
    'tsx',
    'examples/crawler/main.ts',
    '--sites',
    sites,
    '--backlog',
    '100000',
  ];
  const crawler = spawn(process.execPath, args, {
    stdio: 'inherit',
    env: { ...process.env, DECKARD_URL: server.url },
  });
  process.exitCode ||= (await once(crawler, 'exit'))[0];
}
await Promise.all([server, redis, mongo].map((each) => each.remove()));
