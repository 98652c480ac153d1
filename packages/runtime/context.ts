import { setTimeout as sleep } from 'node:timers/promises';
import { nanoid } from 'nanoid';
import type { Context } from '#core';
import { createLog } from '#telemetry';
import { openCache, openStorage } from './engines.ts';
import type { ServiceSettings } from './settings.ts';

/** Connects to nothing yet: an engine that is down must not stop start-up. */
export async function openContext(settings: ServiceSettings): Promise<Context> {
  const log = createLog(settings);
  return {
    cache: await openCache(settings.cache, settings.storage, log),
    storage: await openStorage(settings.storage, log),
    log,
    patrolBudget: settings.patrolBudget,
    now: Date.now,
    sleep,
    random: Math.random,
    token: nanoid,
  };
}

export async function closeContext({ cache, storage }: Context): Promise<void> {
  await Promise.all([cache.close(), storage.close()]);
}
