import { unescape as unescapeUrl } from 'node:querystring';
import type { PatrolBudget, Task } from '#core';
import type { TableOptions } from '#storage/dynamodb/table';
import { isLoopback } from './loopback.ts';
import { type Environment, missing, SettingsError, Variables } from './variables.ts';

export type CacheSettings =
  | { type: 'MEMORY' }
  | { type: 'REDIS'; keyPrefix: string; uri: string; cluster: boolean }
  | { type: 'UPSTASH'; keyPrefix: string; url: string; token: string };

export type StorageSettings =
  | { type: 'MEMORY' }
  | { type: 'DYNAMODB'; table: string; client: TableOptions['client']; createsTable: boolean }
  | { type: 'MONGODB'; uri: string; database: string };

export interface ServiceSettings {
  cache: CacheSettings;
  storage: StorageSettings;
  patrolBudget: PatrolBudget;
  authToken: string | undefined;
  debug: boolean;
}

export interface ServerSettings extends ServiceSettings {
  host: string;
  port: number;
  /** The pause between runs of each task. Empty if the housekeeper is off. */
  taskDelaysMs: Partial<Record<Task, number>>;
}

const TASK_VARIABLES: Record<Task, string> = {
  timeout: 'TIMEOUT',
  unlock: 'UNLOCK',
  ttl: 'TTL',
  'max-elements': 'MAX_ELEMENTS',
  recovery: 'UPDATE',
};

/** $0.20 for 100,000 Upstash commands, against $0.125 for a million read units. */
const READ_UNITS_PER_UPSTASH_COMMAND = 16;

/** At most $1.30 a month where reads are billed. */
const METERED_UNITS_PER_MINUTE = 240;
const UNMETERED_UNITS_PER_MINUTE = 12_000;

export function readServiceSettings(environment: Environment = process.env): ServiceSettings {
  const variables = new Variables(environment);
  const isLambda = variables.text('AWS_LAMBDA_FUNCTION_NAME') !== undefined;
  const cache = readCache(variables);
  const storage = readStorage(variables, isLambda);
  for (const [name, { type }] of Object.entries({ CACHE: cache, STORAGE: storage })) {
    if (isLambda && type === 'MEMORY') {
      throw new SettingsError(
        `DECKARD_${name}_TYPE must not be MEMORY on Lambda, whose instances share no memory`,
      );
    }
  }
  const isMetered = cache.type === 'UPSTASH' || storage.type === 'DYNAMODB';
  return {
    cache,
    storage,
    patrolBudget: {
      unitsPerMinute:
        variables.integer('DECKARD_RECOVERY_READ_UNITS_PER_MINUTE', 1, 1_000_000_000) ??
        (isMetered ? METERED_UNITS_PER_MINUTE : UNMETERED_UNITS_PER_MINUTE),
      unitsPerCommand: cache.type === 'UPSTASH' ? READ_UNITS_PER_UPSTASH_COMMAND : 0,
    },
    authToken: variables.token('DECKARD_AUTH_TOKEN'),
    debug: variables.flag('DECKARD_DEBUG') ?? false,
  };
}

export function readServerSettings(environment: Environment = process.env): ServerSettings {
  const variables = new Variables(environment);
  const service = readServiceSettings(environment);
  const host = variables.text('DECKARD_HTTP_HOST')?.replace(/^\[|\]$/g, '') ?? '127.0.0.1';
  if (!isLoopback(host) && service.authToken === undefined) {
    missing('DECKARD_AUTH_TOKEN', 'when DECKARD_HTTP_HOST is not a loopback address');
  }
  const delays = Object.entries(TASK_VARIABLES).map(([task, name]) => [
    task,
    variables.durationMs(`DECKARD_HOUSEKEEPER_TASK_${name}_DELAY`) ?? 1000,
  ]);
  const keepsHouse = variables.flag('DECKARD_HOUSEKEEPER_ENABLED') ?? true;
  return {
    ...service,
    host,
    port: variables.integer('DECKARD_HTTP_PORT', 0, 65_535) ?? 8080,
    taskDelaysMs: keepsHouse ? Object.fromEntries(delays) : {},
  };
}

/** An address without a type would otherwise start a queue that quietly keeps nothing. */
function readType<const T extends string>(
  variables: Variables,
  engine: 'CACHE' | 'STORAGE',
  types: T[],
): T | 'MEMORY' {
  const [typeName, uriName] = [`DECKARD_${engine}_TYPE`, `DECKARD_${engine}_URI`];
  return (
    variables.choice(typeName, ['MEMORY', ...types]) ??
    (variables.text(uriName) ? missing(typeName, `when ${uriName} is set`) : 'MEMORY')
  );
}

function readCache(variables: Variables): CacheSettings {
  const type = readType(variables, 'CACHE', ['REDIS', 'UPSTASH']);
  if (type === 'MEMORY') return { type };
  const because = `when DECKARD_CACHE_TYPE is ${type}`;
  const keyPrefix =
    variables.matching('DECKARD_CACHE_PREFIX', /^[^{}]+$/, 'free of braces') ?? 'deckard';
  if (type === 'UPSTASH') {
    const [urlName, tokenName] = ['UPSTASH_REDIS_REST_URL', 'UPSTASH_REDIS_REST_TOKEN'];
    const url = variables.url(urlName, ['https', 'http']) ?? missing(urlName, because);
    // fetch would refuse it, with an error that quotes the password.
    if (url.includes('@')) throw new SettingsError(`${urlName} must not hold a user or password`);
    return {
      type,
      keyPrefix,
      url,
      token: variables.token(tokenName) ?? missing(tokenName, because),
    };
  }
  const uriName = 'DECKARD_CACHE_URI';
  const uri = variables.url(uriName, ['redis', 'rediss']) ?? missing(uriName, because);
  const cluster = variables.flag('DECKARD_REDIS_CLUSTER_MODE') ?? false;
  if (/%(?![0-9a-f]{2})/i.test(uri)) throw new SettingsError(`${uriName} must spell a % as %25`);
  if (!(cluster ? /^\/?0?$/ : /^\/?\d*$/).test(new URL(uri).pathname)) {
    throw new SettingsError(
      `${uriName} may end only in a database number, and in a cluster only 0`,
    );
  }
  return { type, keyPrefix, uri, cluster };
}

function readStorage(variables: Variables, isLambda: boolean): StorageSettings {
  const type = readType(variables, 'STORAGE', ['DYNAMODB', 'MONGODB']);
  const uriName = 'DECKARD_STORAGE_URI';
  if (type === 'MEMORY') return { type };
  if (type === 'MONGODB') {
    // Not read as a URL: a replica set's has several hosts.
    const uri =
      variables.matching(uriName, /^mongodb(\+srv)?:\/\/./, 'a mongodb:// or mongodb+srv:// URI') ??
      missing(uriName, 'when DECKARD_STORAGE_TYPE is MONGODB');
    const database = variables.matching(
      'DECKARD_MONGODB_DATABASE',
      /^[^/\\. "$]{1,63}$/,
      'a valid MongoDB database name',
    );
    return { type, uri, database: database ?? databaseIn(uri) ?? 'deckard' };
  }
  const endpoint = variables.url(uriName, ['https', 'http']);
  const table = variables.matching(
    'DECKARD_DYNAMODB_TABLE',
    /^[\w.-]{3,255}$/,
    'a valid table name',
  );
  return {
    type,
    table: table ?? 'deckard',
    client: endpoint === undefined ? {} : endpointOverride(variables, endpoint),
    createsTable: endpoint !== undefined && !isLambda,
  };
}

function databaseIn(mongoUri: string): string | undefined {
  const path = /^[^/]+\/\/[^/?]+\/([^?]+)/.exec(mongoUri)?.[1];
  return path && unescapeUrl(path);
}

/** A local DynamoDB takes any keys. Left without, the SDK would go looking on the network. */
function endpointOverride(variables: Variables, endpoint: string): TableOptions['client'] {
  const needsKeys = isLoopback(new URL(endpoint).hostname) && !variables.text('AWS_ACCESS_KEY_ID');
  return {
    endpoint,
    region: variables.text('AWS_REGION') ?? 'us-east-1',
    ...(needsKeys && { credentials: { accessKeyId: 'local', secretAccessKey: 'local' } }),
  };
}
