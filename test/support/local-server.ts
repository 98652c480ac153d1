/** The local server as users run it: a process of its own, set up by its environment. */
import { withOwnData } from './folders.ts';
import { Process } from './processes.ts';

/** A test run has just built the command, which starts in a fifth of the time that the source takes. */
const ARGUMENTS = process.env.VITEST
  ? ['dist/cli/index.mjs', 'serve']
  : ['--import', 'tsx', 'packages/server/main.ts'];

export function serverProcess(environment: NodeJS.ProcessEnv): Process {
  return new Process([process.execPath, ...ARGUMENTS], /Listening on (http:[^"]+)/, {
    DECKARD_HTTP_PORT: '0',
    ...withOwnData(environment),
  });
}

export async function startLocalServer(environment: NodeJS.ProcessEnv = {}) {
  const server = serverProcess(environment);
  const [, url] = await server.start();
  const post = (name: string, body = {}, headers = {}) =>
    fetch(`${url}/v1/${name}`, { method: 'POST', body: JSON.stringify(body), headers });
  return {
    url,
    process: server,
    post,
    call: async (name: string, body = {}) => (await post(name, body)).json(),
    remove: async () => void (await server.stop()),
  };
}

export const redisSettings = (uri: string, prefix: string) => ({
  DECKARD_CACHE_TYPE: 'redis',
  DECKARD_CACHE_URI: uri,
  DECKARD_CACHE_PREFIX: prefix,
});

export const dynamoSettings = (uri: string, table: string) => ({
  DECKARD_STORAGE_TYPE: 'dynamodb',
  DECKARD_STORAGE_URI: uri,
  DECKARD_DYNAMODB_TABLE: table,
});

export const mongoSettings = (uri: string, database: string) => ({
  DECKARD_STORAGE_TYPE: 'mongodb',
  DECKARD_STORAGE_URI: uri,
  DECKARD_MONGODB_DATABASE: database,
});
