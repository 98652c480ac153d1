import { nanoid } from 'nanoid';
import type { Service } from '#api';
import type { MemoryCache } from '#cache/memory/cache';
import type { Log } from '#core';
import { OwedDrops, sleep } from '#core';
import type { MemoryStorage } from '#storage/memory/storage';
import { createLog, Telemetry, type TelemetryParts } from '#telemetry';
import { openCache, openStorage } from './engines.ts';
import type { ServiceSettings } from './settings.ts';
import { openTelemetryParts } from './telemetry.ts';

/** Connects to nothing yet: an engine that is down must not stop start-up. */
export async function openContext(
  settings: ServiceSettings,
  openMoreParts?: (log: Log) => Promise<TelemetryParts>,
): Promise<Service> {
  const log = createLog(settings);
  const parts = { ...(await openTelemetryParts(settings, log)), ...(await openMoreParts?.(log)) };
  const waking = settings.wake && (await import('./sqs.ts')).sqsWaking(settings.wake, log);
  const cache = await openCache(settings.cache, settings.storage, log, waking);
  const storage = await openStorage(settings.storage, log);
  const isInMemory = settings.cache.type === 'MEMORY' && settings.storage.type === 'MEMORY';
  return {
    cache,
    storage,
    inMemory: isInMemory ? [cache as MemoryCache, storage as MemoryStorage] : undefined,
    log,
    telemetry: new Telemetry(parts),
    patrolBudget: settings.patrolBudget,
    owedDrops: new OwedDrops(),
    now: Date.now,
    sleep,
    random: Math.random,
    token: nanoid,
  };
}

export async function closeContext({ cache, storage, telemetry, log }: Service): Promise<void> {
  // First, as what the audit store does not take goes to storage.
  await telemetry?.close(log);
  await Promise.all([cache.close(), storage.close()]);
}
