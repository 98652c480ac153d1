import { resolve } from 'node:path';
import { expect, test } from 'vitest';
import { readServerSettings } from '#runtime';

const redis = { DECKARD_CACHE_TYPE: 'redis', DECKARD_CACHE_URI: 'redis://127.0.0.1' };
const mongo = { DECKARD_STORAGE_TYPE: 'MongoDB', DECKARD_STORAGE_URI: 'mongodb://a:1,b:2' };
const iam = {
  ...redis,
  DECKARD_CACHE_URI: 'rediss://me@127.0.0.1',
  DECKARD_REDIS_IAM_CACHE_NAME: 'Mine',
  AWS_REGION: 'eu-west-1',
};
const lambda = { AWS_LAMBDA_FUNCTION_NAME: 'f' };

test('with nothing set, it serves from .deckard on loopback', () => {
  expect(readServerSettings({ DECKARD_HTTP_PORT: '' })).toMatchObject({
    cache: { type: 'MEMORY' },
    storage: { type: 'SQLITE', folder: resolve('.deckard') },
    host: '127.0.0.1',
    port: 8080,
    debug: false,
    taskDelaysMs: { timeout: 1000, unlock: 1000, ttl: 1000, 'max-elements': 1000, recovery: 1000 },
  });
});

test.each([
  [
    { ...redis, DECKARD_CACHE_PREFIX: 'p', DECKARD_REDIS_CLUSTER_MODE: 'TRUE' },
    { cache: { type: 'REDIS', keyPrefix: 'p', cluster: true } },
  ],
  [iam, { cache: { iam: { cacheName: 'mine', region: 'eu-west-1' } } }],
  [mongo, { storage: { database: 'deckard' } }],
  [{ ...mongo, DECKARD_STORAGE_URI: 'mongodb://a/mine?x=1' }, { storage: { database: 'mine' } }],
  [
    { ...mongo, DECKARD_STORAGE_URI: 'mongodb://a?tlsCAFile=/etc/ca' },
    { storage: { database: 'deckard' } },
  ],
  [{ ...mongo, DECKARD_MONGODB_DATABASE: 'd' }, { storage: { database: 'd' } }],
  [
    { DECKARD_STORAGE_TYPE: 'dynamodb', DECKARD_DYNAMODB_TABLE: 'mine' },
    { storage: { table: 'mine', createsTable: false }, scanBudget: { unitsPerMinute: 240 } },
  ],
  [
    { DECKARD_STORAGE_TYPE: 'dynamodb', DECKARD_STORAGE_URI: 'http://127.0.0.1:1' },
    { storage: { createsTable: true, client: { credentials: { accessKeyId: 'local' } } } },
  ],
  [
    { DECKARD_HOUSEKEEPER_TASK_TTL_DELAY: '1m30s', DECKARD_HOUSEKEEPER_TASK_UPDATE_DELAY: '250ms' },
    { taskDelaysMs: { ttl: 90_000, recovery: 250 } },
  ],
  [{ DECKARD_RECOVERY_READ_UNITS_PER_MINUTE: '7' }, { scanBudget: { unitsPerMinute: 7 } }],
  [
    { DECKARD_HTTP_HOST: '0.0.0.0', DECKARD_AUTH_TOKEN: 't' },
    { host: '0.0.0.0', authToken: 't' },
  ],
  [{ DECKARD_HTTP_HOST: '[::1]' }, { host: '::1' }],
])('reads %j', (environment, expected) => {
  expect(readServerSettings(environment)).toMatchObject(expected);
});

test('the housekeeper can be turned off', () => {
  expect(readServerSettings({ DECKARD_HOUSEKEEPER_ENABLED: 'false' }).taskDelaysMs).toEqual({});
});

test.each([
  ['DECKARD_CACHE_TYPE', { DECKARD_CACHE_TYPE: 'secret' }],
  ['DECKARD_CACHE_TYPE', { DECKARD_CACHE_URI: 'redis://:secret@h' }],
  ['DECKARD_CACHE_TYPE', { ...lambda, ...mongo }],
  ['DECKARD_STORAGE_TYPE', { ...lambda, ...redis }],
  ['DECKARD_STORAGE_TYPE', { ...lambda, ...redis, DECKARD_STORAGE_TYPE: 'memory' }],
  ['DECKARD_DATA_DIR', { DECKARD_STORAGE_TYPE: 'memory', DECKARD_DATA_DIR: 'secret' }],
  ['DECKARD_STORAGE_URI', { DECKARD_STORAGE_TYPE: 'sqlite', DECKARD_STORAGE_URI: 'secret' }],
  ['DECKARD_CACHE_URI', { DECKARD_CACHE_TYPE: 'REDIS' }],
  ['DECKARD_CACHE_URI', { ...redis, DECKARD_CACHE_URI: 'http://:secret@h' }],
  ['DECKARD_CACHE_URI', { ...redis, DECKARD_CACHE_URI: 'redis://:secret%@h' }],
  [
    'DECKARD_CACHE_URI',
    { ...redis, DECKARD_CACHE_URI: 'redis://h/2', DECKARD_REDIS_CLUSTER_MODE: 'true' },
  ],
  ['DECKARD_CACHE_URI', { ...iam, DECKARD_CACHE_URI: 'redis://me@h' }],
  ['DECKARD_CACHE_URI', { ...iam, DECKARD_CACHE_URI: 'rediss://h' }],
  ['DECKARD_CACHE_URI', { ...iam, DECKARD_CACHE_URI: 'rediss://me:secret@h' }],
  ['DECKARD_REDIS_IAM_CACHE_NAME', { ...iam, DECKARD_REDIS_IAM_CACHE_NAME: 'mine.example.test' }],
  ['AWS_REGION', { ...iam, AWS_REGION: '' }],
  ['DECKARD_CACHE_PREFIX', { ...redis, DECKARD_CACHE_PREFIX: '{a}' }],
  [
    'UPSTASH_REDIS_REST_TOKEN',
    { DECKARD_CACHE_TYPE: 'upstash', UPSTASH_REDIS_REST_URL: 'https://h' },
  ],
  [
    'UPSTASH_REDIS_REST_URL',
    { DECKARD_CACHE_TYPE: 'upstash', UPSTASH_REDIS_REST_URL: 'https://a:secret@h' },
  ],
  ['DECKARD_CACHE_SECRET', { ...redis, DECKARD_CACHE_SECRET: 's' }],
  ['DECKARD_STORAGE_TYPE', { DECKARD_STORAGE_SECRET: 's' }],
  ['DECKARD_STORAGE_URI', { ...mongo, DECKARD_STORAGE_URI: 'secret' }],
  ['DECKARD_MONGODB_DATABASE', { ...mongo, DECKARD_MONGODB_DATABASE: 'a.b' }],
  ['DECKARD_HTTP_PORT', { DECKARD_HTTP_PORT: '70000' }],
  ['DECKARD_AUTH_TOKEN', { DECKARD_HTTP_HOST: '0.0.0.0' }],
  ['DECKARD_AUTH_TOKEN', { DECKARD_HTTP_HOST: '127.0.0.1.example.test' }],
  ['DECKARD_AUTH_TOKEN', { DECKARD_AUTH_TOKEN: 'a secret' }],
  ['DECKARD_DEBUG', { DECKARD_DEBUG: 'maybe' }],
  ['DECKARD_HOUSEKEEPER_TASK_UNLOCK_DELAY', { DECKARD_HOUSEKEEPER_TASK_UNLOCK_DELAY: '5' }],
])('names %s, and no value, for %j', (name, environment) => {
  expect(() => readServerSettings(environment)).toThrow(new RegExp(`^${name} (?!.*secret)`));
});
