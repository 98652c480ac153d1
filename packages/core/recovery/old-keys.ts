/** Ends the change from an earlier release's key layout. */

import type { Context } from '../ports/context.ts';

/**
 * While a deploy is under way, the old functions store messages and index them under their own keys
 * alone. So those keys are deleted, and the whole cache is then checked against storage. An old
 * function that writes later makes such keys again, and so gets another pass. Returns whether there were any.
 */
export async function retireOldKeys(context: Context, hasTime: () => boolean): Promise<boolean> {
  const { recovery } = context.cache;
  if (!(await recovery.hasOldKeys())) return false;
  context.log.info("Deleting an earlier release's keys, and checking the cache against storage");
  // First too, so that the pass is still owed if this run dies after the last deletion.
  await recovery.recheck({ evenIfUnderWay: true });
  for (let isDone = false; !isDone && hasTime(); ) isDone = await recovery.deleteOldKeys();
  await recovery.recheck({ evenIfUnderWay: true });
  return true;
}
