import { resolve } from 'node:path';
import { unescape as unescapeUrl } from 'node:querystring';
import type { IamLogin } from '#cache/redis/iam-password';
import type { TableOptions } from '#storage/dynamodb/table';
import { isLoopback } from './loopback.ts';
import { parseJsonSecret } from './secrets.ts';
import { missing, SettingsError, Variables } from './variables.ts';

/** An address with credentials in it: given outright, or in a secret that is read at run time. */
export type Confidential<T> = { value: T } | { secretId: string; resolve(secret: string): T };

export type CacheSettings =
  | { type: 'MEMORY' }
  | {
      type: 'REDIS';
      keyPrefix: string;
      cluster: boolean;
      address: Confidential<string>;
      iam?: IamLogin;
    }
  | { type: 'UPSTASH'; keyPrefix: string; address: Confidential<{ url: string; token: string }> };

export type StorageSettings =
  | { type: 'MEMORY' }
  | { type: 'SQLITE'; folder: string }
  | { type: 'DYNAMODB'; table: string; client: TableOptions['client']; createsTable: boolean }
  | { type: 'MONGODB'; database: string; address: Confidential<string> };

type Engine = 'CACHE' | 'STORAGE';

const IAM_CACHE = 'DECKARD_REDIS_IAM_CACHE_NAME';

/** The first type is the default. An address without a type would otherwise be quietly ignored. */
function readType<const T extends string>(
  variables: Variables,
  engine: Engine,
  types: [T, ...T[]],
): T {
  const typeName = `DECKARD_${engine}_TYPE`;
  const given = ['URI', 'SECRET']
    .map((kind) => `DECKARD_${engine}_${kind}`)
    .find((name) => variables.text(name));
  return (
    variables.choice(typeName, types) ??
    (given ? missing(typeName, `when ${given} is set`) : types[0])
  );
}

/**
 * One reader checks an address wherever it comes from. `variableNames` maps the fields of the secret
 * to the variables that hold the same; a secret that is not JSON is its own `uri`.
 */
function confidential<Field extends string, T>(
  variables: Variables,
  engine: Engine,
  variableNames: Record<Field, string>,
  read: (source: Variables, nameOf: (field: Field) => string) => T,
): Confidential<T> {
  const secretName = `DECKARD_${engine}_SECRET`;
  const secretId = variables.text(secretName);
  if (secretId === undefined) return { value: read(variables, (field) => variableNames[field]) };
  const rival = Object.values<string>(variableNames).find((name) => variables.text(name));
  if (rival) throw new SettingsError(`${secretName} and ${rival} must not both be set`);
  return {
    secretId,
    resolve(secret) {
      const fields = secret.trimStart().startsWith('{') ? parseJsonSecret(secret) : { uri: secret };
      const texts = Object.entries(fields as object).filter(
        ([, value]) => typeof value === 'string',
      );
      return read(new Variables(Object.fromEntries(texts)), (field) => field);
    },
  };
}

export function readCache(variables: Variables): CacheSettings {
  const type = readType(variables, 'CACHE', ['MEMORY', 'REDIS', 'UPSTASH']);
  if (type === 'MEMORY') return { type };
  const keyPrefix =
    variables.matching('DECKARD_CACHE_PREFIX', /^[^{}]+$/, 'free of braces') ?? 'deckard';
  if (type === 'UPSTASH') {
    const names = { url: 'UPSTASH_REDIS_REST_URL', token: 'UPSTASH_REDIS_REST_TOKEN' };
    const address = confidential(variables, 'CACHE', names, (source, nameOf) => ({
      url: readUpstashUrl(source, nameOf('url')),
      token: source.token(nameOf('token')) ?? missing(nameOf('token'), 'for Upstash'),
    }));
    return { type, keyPrefix, address };
  }
  const cluster = variables.flag('DECKARD_REDIS_CLUSTER_MODE') ?? false;
  const iam = readIamLogin(variables);
  const address = confidential(
    variables,
    'CACHE',
    { uri: 'DECKARD_CACHE_URI' },
    (source, nameOf) => {
      const uri = readRedisUri(source, nameOf('uri'), cluster);
      if (iam) checkIamUri(uri, nameOf('uri'));
      return uri;
    },
  );
  return { type, keyPrefix, cluster, address, iam };
}

function readIamLogin(variables: Variables): IamLogin | undefined {
  const name = variables.matching(
    IAM_CACHE,
    /^[a-z][a-z0-9-]*$/i,
    "a cache's name, not its host or ARN",
  );
  if (name === undefined) return undefined;
  const region = variables.text('AWS_REGION') ?? missing('AWS_REGION', `when ${IAM_CACHE} is set`);
  // ElastiCache keeps names in lower case, and checks the signature against that.
  return { cacheName: name.toLowerCase(), region };
}

/** Without TLS, anyone on the way could read the signed password and use it. */
function checkIamUri(uri: string, name: string): void {
  const { protocol, username, password } = new URL(uri);
  if (protocol !== 'rediss:' || !username || password)
    throw new SettingsError(
      `${name} must be rediss://user@host, with no password, when ${IAM_CACHE} is set`,
    );
}

function readUpstashUrl(source: Variables, name: string): string {
  const url = source.url(name, ['https', 'http']) ?? missing(name, 'for Upstash');
  // fetch would refuse it, with an error that quotes the password.
  if (url.includes('@')) throw new SettingsError(`${name} must not hold a user or password`);
  return url;
}

function readRedisUri(source: Variables, name: string, cluster: boolean): string {
  const uri = source.url(name, ['redis', 'rediss']) ?? missing(name, 'for Redis');
  if (/%(?![0-9a-f]{2})/i.test(uri)) throw new SettingsError(`${name} must spell a % as %25`);
  if (!(cluster ? /^\/?0?$/ : /^\/?\d*$/).test(new URL(uri).pathname)) {
    throw new SettingsError(`${name} may end only in a database number, and in a cluster only 0`);
  }
  return uri;
}

export function readStorage(variables: Variables): StorageSettings {
  const type = readType(variables, 'STORAGE', ['SQLITE', 'MEMORY', 'DYNAMODB', 'MONGODB']);
  const uriName = 'DECKARD_STORAGE_URI';
  const folder = variables.text('DECKARD_DATA_DIR');
  if (type === 'SQLITE') {
    if (variables.text(uriName))
      throw new SettingsError(`${uriName} is not for SQLITE, whose folder is DECKARD_DATA_DIR`);
    return { type, folder: resolve(folder ?? '.deckard') };
  }
  // Or whoever names a folder would believe that the data is kept there.
  if (folder)
    throw new SettingsError(
      `DECKARD_DATA_DIR or --data is only for SQLITE, but DECKARD_STORAGE_TYPE is ${type}`,
    );
  if (type === 'MEMORY') return { type };
  if (type === 'MONGODB') {
    const address = confidential(variables, 'STORAGE', { uri: uriName }, (source, nameOf) =>
      readMongoUri(source, nameOf('uri')),
    );
    const database =
      variables.matching(
        'DECKARD_MONGODB_DATABASE',
        /^[^/\\. "$]{1,63}$/,
        'a valid database name',
      ) ?? ('value' in address ? databaseIn(address.value) : undefined);
    return { type, address, database: database ?? 'deckard' };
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
    createsTable: endpoint !== undefined,
  };
}

/** Not read as a URL: a replica set's has several hosts. */
function readMongoUri(source: Variables, name: string): string {
  const expected = 'a mongodb:// or mongodb+srv:// URI';
  return source.matching(name, /^mongodb(\+srv)?:\/\/./, expected) ?? missing(name, 'for MongoDB');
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
