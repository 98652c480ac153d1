/** A service on a Redis that no other test uses, so that a test may change its keys. */
import { redisCache } from '#cache/redis/cache';
import { tcpTransport } from '#cache/redis/tcp';
import { closing, PATIENT, removing } from './engines.ts';
import { redisCommand, startRedis } from './servers.ts';
import { openService } from './service.ts';

export async function onOwnRedis() {
  const { uri } = removing(await startRedis());
  const open = (now) =>
    closing(
      redisCache(tcpTransport({ uri, cluster: false, ...PATIENT }), {
        keyPrefix: 'p',
        shardCount: 1,
        now,
      }),
    );
  return { ...(await openService({ open })), redis: (...command) => redisCommand(uri, ...command) };
}
