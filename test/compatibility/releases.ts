/** The recorded releases, and today's service on what one of them stored. */
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CACHE, openDynamo, openMongo, servers, uniqueName } from '../support/engines.ts';
import { ROOT } from '../support/programs.ts';
import { openService } from '../support/service.ts';
import { dynamodb, mongodb, recordedKeyPrefix, redis } from './databases.ts';

const FIXTURES = join(ROOT, 'test/fixtures');

export const RELEASES = readdirSync(FIXTURES).filter((name) => name.startsWith('released-'));

export const fixtureOf = (release: string, name: string) =>
  JSON.parse(readFileSync(join(FIXTURES, release, `${name}.json`), 'utf8'));

async function loadDynamo(rows) {
  const table = uniqueName();
  const storage = openDynamo(servers.dynalite, { table });
  // The first request creates the table.
  await storage.ping();
  await dynamodb.load(servers.dynalite, table, rows);
  return storage;
}

async function loadMongo(rows) {
  const database = uniqueName();
  await mongodb.load(servers.mongodb, database, rows);
  return openMongo(servers.mongodb, { database });
}

/**
 * One storage's recording. `withCache` is what the release answered while it had its Redis keys,
 * and `afterRebuild` what it answered without them. `leases` need those keys; `readerToken` does not.
 */
function recordingOf(release: string, kind: string, server: string, load) {
  const { rows, nowMs, ...recorded } = fixtureOf(release, kind);
  const name = `${release} on ${kind}`;
  const isAvailable = server in servers;
  const storage = { name, isAvailable, open: () => load(rows) };
  const keyPrefix = recordedKeyPrefix(kind);
  return {
    ...recorded,
    release,
    nowMs,
    name,
    isAvailable,
    keyPrefix,
    /** Writes the release's keys, of one shard. */
    loadRedis: (uri: string) => redis.load(uri, keyPrefix, fixtureOf(release, 'redis')[kind]),
    /** On a fresh copy of the rows, with the clock where the recording ended. */
    openService: (cache = CACHE.memory) => openService(cache, storage, undefined, nowMs),
  };
}

export const RECORDINGS = RELEASES.flatMap((release) => [
  recordingOf(release, 'dynamodb', 'dynalite', loadDynamo),
  recordingOf(release, 'mongodb', 'mongodb', loadMongo),
]);

/** 0.1.0 had no exports, schedules, remembered ids or shared limits, and stored no checkpoint. */
export const RECORDINGS_SINCE_0_2 = RECORDINGS.filter(({ release }) => release !== 'released-1');
