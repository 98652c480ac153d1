import { type Cache, callAt, intercept, type Log, type Storage, UnavailableError } from '#core';
import type { Confidential } from './engine-settings.ts';
import { Secret } from './secrets.ts';

/** Catches a rotation that left the old credentials working for a while. */
const MAX_AGE_MS = 15 * 60_000;

/**
 * An engine whose address is in a secret opens on first use, so a task that never reaches it needs no
 * right to that secret. Any failure may be a rotation, and has the secret read again.
 */
export function openAt<Address, Engine extends Cache | Storage>(
  address: Confidential<Address>,
  open: (address: Address) => Engine,
  { neededBy, log }: { neededBy: 'cache' | 'storage'; log: Log },
): Engine {
  if ('value' in address) return open(address.value);
  const secret = new Secret<Engine>({
    id: address.secretId,
    maxAgeMs: MAX_AGE_MS,
    neededBy,
    mayGoStale: true,
    log,
    open: (text) => open(address.resolve(text)),
    close: (old) => old.close(),
  });

  return intercept(async (path, args) => {
    if (path[0] === 'close') return secret.close();
    return callAt(await secret.read(), path, args).catch((error: unknown) => {
      if (error instanceof UnavailableError) secret.refreshSoon();
      throw error;
    });
  });
}
