/** Today's service and another build of it, on the same Redis and the same storage. */
import { redisCache } from '#cache/redis/cache';
import { tcpTransport } from '#cache/redis/tcp';
import { closing, PATIENT, servers, uniqueName } from '../support/engines.ts';
import { redisCommand } from '../support/servers.ts';
import { eventOf, openService } from '../support/service.ts';
import * as today from './other-release.ts';

const STORAGES = {
  dynalite: ({ DynamoStorage }, table) =>
    new DynamoStorage({
      table,
      client: { endpoint: servers.dynalite },
      createsTable: true,
      ...PATIENT,
    }),
  mongodb: ({ MongoStorage }, database) =>
    new MongoStorage({ uri: servers.mongodb, database, ...PATIENT }),
};

/** What the keys of a service's first shard start with, so that no test names a layout. */
export const tagOf = async ({ context }) => (await context.cache.recovery.status()).keys;

/** The keys of all its shards. */
export async function keysOf(service) {
  const pattern = (await tagOf(service)).replace(/\d+\/\d+\}$/, '*');
  return redisCommand(servers.redis, 'KEYS', pattern);
}

const cacheAt = (keyPrefix: string, shardCount = 1, open = redisCache) => ({
  open: (now) =>
    closing(
      open(tcpTransport({ uri: servers.redis, cluster: false, ...PATIENT }), {
        keyPrefix,
        shardCount,
        now,
      }),
    ),
});

export const SIDE_BY_SIDE = Object.entries(STORAGES).map(([kind, openStorage]) => ({
  name: `redis + ${kind}`,
  isAvailable: 'redis' in servers && kind in servers,
  async open(build, shardCount = 1) {
    const name = uniqueName();
    const service = await openService(cacheAt(name, shardCount), {
      open: () => closing(openStorage(today, name)),
    });
    const context = {
      ...service.context,
      cache: cacheAt(name, shardCount, build.redisCache).open(service.now),
      storage: closing(openStorage(build, name)),
    };
    const handler = build.createApiHandler(context);
    const other = {
      context,
      run: (task: string) => build.runTask(context, task, () => true),
      async call(call: string, request: object) {
        const { statusCode, body } = await handler(eventOf(`/v1/${call}`, request));
        if (statusCode !== 200)
          throw new Error(`${call}: ${body} ${JSON.stringify(service.logged.at(-2))}`);
        return JSON.parse(body);
      },
    };
    async function emptyRedis() {
      await redisCommand(servers.redis, 'DEL', ...(await keysOf(service)));
    }
    return { today: service, other, emptyRedis };
  },
}));
