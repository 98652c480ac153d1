import type { Cache } from '#core';
import { redisCache } from '../redis/cache.ts';
import type { ShardOptions } from '../redis/shards.ts';
import { Keyspace } from './keyspace.ts';
import { embeddedTransport } from './transport.ts';

export interface MemoryCache extends Cache {
  clear(): void;
}

/** The scripts that Redis runs, run in this process instead. */
export async function memoryCache(
  now: () => number,
  { keyspace = new Keyspace(), ...options }: Partial<ShardOptions> & { keyspace?: Keyspace } = {},
): Promise<MemoryCache> {
  const cache = redisCache(await embeddedTransport(keyspace), {
    keyPrefix: '',
    shardCount: 1,
    now,
    ...options,
  });
  return { ...cache, clear: () => keyspace.clear() };
}
