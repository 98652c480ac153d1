/** A queue's or a prefix's lock lives in the cache. A long one is also stored with the settings, as a pause is. */
import pMap from 'p-map';
import { type Scope, scopesOver, scopeText } from '../model/settings.ts';
import type { SettleEffects } from '../ports/cache/entries.ts';
import type { Context } from '../ports/context.ts';
import { readSettings } from './settings.ts';

/** A shorter lock is not worth a write: it would be over about when the cache had been rebuilt. */
const LONGEST_UNSTORED_MS = 60_000;

const CONCURRENT_EDITS = 50;

export type Locks = { queue: string } & Pick<SettleEffects, 'queueLockMs' | 'prefixLockMs'>;

export async function storeLongLocks(context: Context, taken: Locks[]): Promise<void> {
  const longest = new Map<string, { scope: Scope; lockMs: number }>();
  for (const { queue, queueLockMs, prefixLockMs } of taken) {
    if (Math.max(queueLockMs, prefixLockMs) <= LONGEST_UNSTORED_MS) continue;
    for (const scope of scopesOver(queue)) {
      const lockMs = scope.level === 'queue' ? queueLockMs : prefixLockMs;
      if (lockMs > (longest.get(scopeText(scope))?.lockMs ?? LONGEST_UNSTORED_MS))
        longest.set(scopeText(scope), { scope, lockMs });
    }
  }
  if (longest.size === 0) return;
  const nowMs = context.now();
  await pMap(
    longest.values(),
    ({ scope, lockMs }) =>
      context.storage.editSettings(scope, { locked_until: nowMs + lockMs }, nowMs),
    { concurrency: CONCURRENT_EDITS },
  );
}

/** Returns whether there was a lock to lift. */
export async function unlock(context: Context, scope: Scope): Promise<boolean> {
  const { cache, storage } = context;
  const nowMs = context.now();
  const stored = await readSettings(context, scope);
  const isStored = (stored.lockedUntilMs ?? 0) > nowMs;
  const settings = isStored
    ? await storage.editSettings(scope, { locked_until: 0 }, nowMs)
    : stored;
  // The cache then refuses an older version that is still on its way, with the lock in it.
  await cache.settings.configure([settings]);
  return (await cache.leases.unlock(scope)) || isStored;
}
