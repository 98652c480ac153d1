/**
 * Records a release as fixtures, by running its build on real servers:
 *
 *   node --import tsx test/compatibility/record.ts CHECKOUT released-2
 *
 * CHECKOUT is the release's, after `npm ci`. A recording is never edited or made again.
 */
import '../support/offline.ts';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { dynamoSettings, mongoSettings, redisSettings } from '../support/local-server.ts';
import { waitFor } from '../support/processes.ts';
import { ROOT } from '../support/programs.ts';
import { startDynalite, startMongo, startRedis } from '../support/servers.ts';
import { exportFrom, invokeAdmin, whileServing } from './built.ts';
import { dynamodb, mongodb, recordedKeyPrefix, redis } from './databases.ts';
import { recordDeployments } from './deployments.ts';
import {
  askEverything,
  awaitHousekeeper,
  bookmarkEvent,
  OWNED_BOOKMARK,
  storeEverything,
} from './scenario.ts';
import { SURFACES } from './surfaces.ts';

const NAME = 'deckard';

const STORAGES = {
  dynamodb: { database: dynamodb, start: startDynalite, settings: dynamoSettings },
  mongodb: { database: mongodb, start: startMongo, settings: mongoSettings },
};

async function recordStorage(checkout: string, kind: string, cacheUri: string) {
  const { database, start, settings } = STORAGES[kind];
  const { uri, remove } = await start();
  const enginesOf = (cachePrefix: string) => ({
    ...settings(uri, NAME),
    ...redisSettings(cacheUri, cachePrefix),
  });
  const serve = (cachePrefix: string, keepsHouse: boolean, use) => {
    const environment = {
      ...enginesOf(cachePrefix),
      DECKARD_HOUSEKEEPER_ENABLED: String(keepsHouse),
    };
    return whileServing(checkout, environment, async ({ call, get, url }) => {
      await waitFor('the cache to be built', async () => {
        await call('count');
        return !JSON.parse(await get('/health')).recovering;
      });
      return use(call, url);
    });
  };
  try {
    const loseSlot = (prefix, position) => database.loseSlot(uri, NAME, prefix, position);
    const held = await serve('kept', false, (call) => storeEverything(call, loseSlot));
    const { prefix, ...bookmark } = OWNED_BOOKMARK;
    invokeAdmin(checkout, enginesOf('kept'), bookmarkEvent(prefix, bookmark));
    await serve('kept', true, awaitHousekeeper);
    const withCache = await serve('kept', false, askEverything);
    const exported = await serve('kept', false, (_, url) => exportFrom(checkout, url));
    const rows = await database.dump(uri, NAME);
    const keys = await redis.dump(cacheUri, recordedKeyPrefix(kind));
    const afterRebuild = await serve('lost', false, askEverything);
    return {
      keys,
      stored: { nowMs: Date.now(), ...held, rows, withCache, afterRebuild, exported },
    };
  } finally {
    await remove();
  }
}

/** Each item of a list has a line to itself, so that a fixture is short and can be searched. */
function format(value, indent = ''): string {
  if (typeof value !== 'object') return JSON.stringify(value);
  const inner = `${indent}  `;
  const isList = Array.isArray(value);
  const lines = Object.entries(value).map(([name, item]) =>
    isList ? JSON.stringify(item) : `${JSON.stringify(name)}: ${format(item, inner)}`,
  );
  const [open, close] = isList ? '[]' : '{}';
  return `${open}\n${inner}${lines.join(`,\n${inner}`)}\n${indent}${close}`;
}

const [path, release] = process.argv.slice(2);
if (!path || !release?.startsWith('released-')) {
  console.error('Usage: record.ts CHECKOUT released-NUMBER');
  process.exit(2);
}
const checkout = resolve(path);
const files = { redis: {}, surface: {}, deployments: await recordDeployments(checkout) };
for (const [name, list] of Object.entries(SURFACES))
  files.surface[name] = [...new Set(await list(checkout))].sort();

const cache = await startRedis();
try {
  for (const kind of Object.keys(STORAGES)) {
    const { keys, stored } = await recordStorage(checkout, kind, cache.uri);
    files[kind] = stored;
    files.redis[kind] = keys;
  }
} finally {
  await cache.remove();
}

const folder = join(ROOT, 'test/fixtures', release);
mkdirSync(folder);
for (const [name, value] of Object.entries(files))
  writeFileSync(join(folder, `${name}.json`), `${format(value)}\n`);
