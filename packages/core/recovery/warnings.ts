import { CACHE_IS_FULL, describeError } from '../model/errors.ts';
import type { Context } from '../ports/context.ts';

/** Our keys have no expiry, so the policies that evict only such keys are harmless. */
const isHarmless = (policy: string): boolean => /^(noeviction|volatile-)/.test(policy);

export async function cacheWarnings({ cache, log }: Context): Promise<string[]> {
  const policy = await cache.recovery.evictionPolicy().catch((error: unknown) => {
    log.debug('Redis does not tell its eviction policy', describeError(error));
    return undefined;
  });
  const warnings = (await cache.recovery.hasRoom()) ? [] : [CACHE_IS_FULL];
  if (policy === undefined || isHarmless(policy)) return warnings;
  return [
    ...warnings,
    `Redis's eviction policy, ${policy}, can drop the queue's keys; set it to noeviction`,
  ];
}
