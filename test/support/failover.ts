/** A real Redis with a real replica, and processes that follow whichever is the primary. */
import { redisCache } from '#cache/redis/cache';
import { tcpTransport } from '#cache/redis/tcp';
import { closing, PATIENT, removing } from './engines.ts';
import { waitFor } from './processes.ts';
import { redisCommand, startRedis } from './servers.ts';

export async function startReplicatedRedis() {
  const noDelay = ['--repl-diskless-sync-delay', 0];
  const primary = removing(await startRedis('redis-8.8', () => noDelay));
  const replica = removing(
    await startRedis('redis-8.8', () => ['--replicaof', '127.0.0.1', primary.port]),
  );
  const [toPrimary, toReplica] = [primary, replica].map(({ uri }) =>
    closing(tcpTransport({ uri, cluster: false, ...PATIENT })),
  );
  let current = toPrimary;
  const transport = { ...toPrimary, send: (...call) => current.send(...call) };
  return {
    /** Each opening is a process of its own. */
    open: async (now) => redisCache(transport, { keyPrefix: 'p', shardCount: 2, now }),
    /** The replica gets every write so far, and none after. */
    async detach() {
      await redisCommand(primary.uri, 'SET', 'caught up', 1);
      await waitFor('the replica', () =>
        redisCommand(replica.uri, 'GET', 'caught up').catch(() => null),
      );
      await redisCommand(replica.uri, 'REPLICAOF', 'NO', 'ONE');
    },
    failOver() {
      current = toReplica;
    },
  };
}
