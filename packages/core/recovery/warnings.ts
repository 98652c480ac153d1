import { CACHE_IS_FULL, describeError } from '../model/errors.ts';
import type { Context } from '../ports/context.ts';

/** Our keys have no expiry, so the policies that evict only such keys are harmless. */
const isHarmless = (policy: string): boolean => /^(noeviction|volatile-)/.test(policy);

const NEARLY_FULL = 0.9;

export async function cacheWarnings({ cache, log }: Context): Promise<string[]> {
  const told = await cache.recovery.memory().catch((error: unknown) => {
    log.debug('Redis does not tell of its memory', describeError(error));
  });
  const { policy, usedShare = 0 } = told ?? {};
  const warnings: string[] = [];
  if (!(await cache.recovery.hasRoom())) warnings.push(CACHE_IS_FULL);
  else if (usedShare > NEARLY_FULL)
    warnings.push(
      `the cache is ${Math.floor(usedShare * 100)}% full, and refuses adds once it is full`,
    );
  if (policy && !isHarmless(policy))
    warnings.push(
      `Redis's eviction policy, ${policy}, can drop the queue's keys; set it to noeviction`,
    );
  return warnings;
}
