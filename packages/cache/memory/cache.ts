import type { Cache } from '#core';
import { redisCache } from '../redis/cache.ts';
import { Keyspace } from './keyspace.ts';
import { embeddedTransport } from './transport.ts';

export interface MemoryCache extends Cache {
  clear(): void;
}

/** The scripts that Redis runs, run in this process instead. */
export async function memoryCache(
  now: () => number,
  { shardCount = 1, keyspace = new Keyspace() } = {},
): Promise<MemoryCache> {
  const cache = redisCache(await embeddedTransport(keyspace), { keyPrefix: '', shardCount, now });
  return { ...cache, clear: () => keyspace.clear() };
}
