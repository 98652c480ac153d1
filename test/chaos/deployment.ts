/** Two servers on real engines, with a proxy before each engine. */
import {
  dynamoSettings,
  mongoSettings,
  redisSettings,
  serverProcess,
} from '../support/local-server.ts';
import { freePort } from '../support/processes.ts';
import { startProxy } from '../support/proxy.ts';
import { startCluster, startDynalite, startMongo, startRedis } from '../support/servers.ts';

export interface Stack {
  redis: 'standalone' | 'cluster';
  storage: 'mongodb' | 'dynamodb';
}

export async function deploy(stack: Stack) {
  const redisProxies = [];
  async function proxied(uri: string) {
    const proxy = await startProxy(uri);
    redisProxies.push(proxy);
    // A cluster sends clients to the port that each node announces.
    return stack.redis === 'cluster'
      ? [
          '--cluster-announce-port',
          proxy.port,
          '--cluster-announce-bus-port',
          Number(new URL(uri).port) + 10_000,
        ]
      : [];
  }
  const nodes =
    stack.redis === 'cluster'
      ? (await startCluster(3, proxied)).nodes
      : [await startRedis('redis-8.8', proxied)];
  const database = await (stack.storage === 'mongodb' ? startMongo() : startDynalite());
  const storageProxy = await startProxy(database.uri);

  const settings = {
    ...redisSettings(redisProxies[0].uri, 'chaos'),
    DECKARD_REDIS_CLUSTER_MODE: String(stack.redis === 'cluster'),
    ...(stack.storage === 'mongodb'
      ? mongoSettings(`${storageProxy.uri}/?directConnection=true`, 'chaos')
      : dynamoSettings(storageProxy.uri, 'chaos')),
    DECKARD_RECOVERY_READ_UNITS_PER_MINUTE: '30000',
  };
  async function startServer() {
    const process = serverProcess({ ...settings, DECKARD_HTTP_PORT: String(await freePort()) });
    return { process, url: (await process.start())[1] };
  }
  const servers = await Promise.all([startServer(), startServer()]);

  return {
    stack,
    servers,
    nodes,
    database,
    proxies: [...redisProxies, storageProxy],
    async remove() {
      await Promise.all(servers.map(({ process }) => process.stop()));
      await Promise.all(
        [...redisProxies, storageProxy, ...nodes, database].map((each) => each.remove()),
      );
    },
  };
}

export type Deployment = Awaited<ReturnType<typeof deploy>>;
