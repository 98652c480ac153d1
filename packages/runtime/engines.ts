/** Each engine is imported only when chosen, so that a function pays to load only its own. */
import { randomUUID } from 'node:crypto';
import type { Cache, Storage } from '#core';
import type { CacheSettings, StorageSettings } from './settings.ts';
import { SettingsError } from './variables.ts';

/** Part of the key layout: another number means other keys, and so a rebuild. */
const CLUSTER_SHARDS = 16;

/** Goes in every key: an index of one storage would take another's messages for stale, and drop them. */
function nameOf(storage: StorageSettings): string {
  if (storage.type === 'MEMORY') return `memory:${randomUUID()}`;
  return storage.type === 'DYNAMODB'
    ? `dynamodb:${storage.table}`
    : `mongodb:${encodeURIComponent(storage.database)}`;
}

export async function openCache(settings: CacheSettings, storage: StorageSettings): Promise<Cache> {
  if (settings.type === 'MEMORY') {
    const { MemoryCache } = await import('#cache/memory/cache');
    return new MemoryCache(Date.now);
  }
  const { RedisCache } = await import('#cache/redis/cache');
  const keyPrefix = `${settings.keyPrefix}:${nameOf(storage)}`;
  if (settings.type === 'UPSTASH') {
    const { upstashTransport } = await import('#cache/redis/upstash');
    return new RedisCache(upstashTransport(settings), { keyPrefix, shardCount: 1 });
  }
  const { tcpTransport } = await import('#cache/redis/tcp');
  const shardCount = settings.cluster ? CLUSTER_SHARDS : 1;
  return new RedisCache(tcpTransport(settings), { keyPrefix, shardCount });
}

export async function openStorage(settings: StorageSettings): Promise<Storage> {
  if (settings.type === 'MEMORY') {
    const { MemoryStorage } = await import('#storage/memory');
    return new MemoryStorage();
  }
  if (settings.type === 'MONGODB') {
    const { MongoStorage } = await import('#storage/mongodb/storage');
    try {
      return new MongoStorage(settings);
    } catch {
      // The driver's own message may quote the password.
      throw new SettingsError('DECKARD_STORAGE_URI is not a valid MongoDB connection string');
    }
  }
  const { DynamoStorage } = await import('#storage/dynamodb/storage');
  const onMissing = settings.createsTable
    ? (await import('#storage/dynamodb/create-table')).createTable
    : undefined;
  return new DynamoStorage({ ...settings, onMissing });
}
