import { type Cache, type Log, type Storage, UnavailableError } from '#core';
import type { Confidential } from './engine-settings.ts';
import { Secret } from './secrets.ts';

/** Catches a rotation that left the old credentials working for a while. */
const MAX_AGE_MS = 15 * 60_000;

/** The members of an engine that are not methods, but hold them. */
const PARTS = new Set(['slots', 'ledgers']);

type Method = (...args: unknown[]) => Promise<unknown>;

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

  async function forward(part: string | null, name: string, args: unknown[]): Promise<unknown> {
    const engine = await secret.read();
    const target = part === null ? engine : (Reflect.get(engine, part) as object);
    try {
      return await Reflect.apply(Reflect.get(target, name) as Method, target, args);
    } catch (error) {
      if (error instanceof UnavailableError) secret.doubt();
      throw error;
    }
  }

  function standIn(part: string | null): object {
    return new Proxy(
      {},
      {
        get(_, name: string) {
          // With a `then` it would pass for a promise, and with a `clear` for an engine in memory.
          if (name === 'then' || name === 'clear') return undefined;
          if (name === 'close') return () => secret.close();
          return PARTS.has(name)
            ? standIn(name)
            : (...args: unknown[]) => forward(part, name, args);
        },
      },
    );
  }

  return standIn(null) as Engine;
}
