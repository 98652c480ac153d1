import { LIMITS, type Reply, type Request } from '#contract';
import { readable, reconcile, sightingOf } from '../consistency/reconcile.ts';
import { chunks, zip } from '../lists.ts';
import { keyText, type MessageKey } from '../model/message.ts';
import type { Context } from '../ports/context.ts';

export async function remove(
  context: Context,
  { queue, ids }: Request<'remove'>,
): Promise<Reply<'remove'>> {
  const reply = { cache_removed: 0, storage_removed: 0 };
  const allKeys = [...new Set(ids)].map((id) => ({ queue, id }));
  for (const keys of chunks(allKeys, LIMITS.batchItems)) {
    const dropped = await removeOutright(context, keys, async (stored) => {
      reply.storage_removed += await context.storage.delete(stored);
    });
    reply.cache_removed += dropped.size;
  }
  return reply;
}

/**
 * Marks, deletes, drops; returns the `keyText` of each entry dropped. The mark lets a sweep finish
 * what a crash interrupts, and it names the generation to drop, so that a namesake added after the
 * delete keeps its entry.
 */
export async function removeOutright(
  context: Context,
  keys: MessageKey[],
  deleteFromStorage: (keys: MessageKey[]) => Promise<unknown>,
): Promise<Set<string>> {
  const marks = await context.cache.condemn(keys);
  const marked = marks.flatMap(({ entry }) => entry ?? []);
  const unindexed = await markUnindexed(
    context,
    keys.filter((_, index) => !marks[index]?.entry),
  );
  await deleteFromStorage([...marked, ...unindexed]);

  const drops = zip(marked, await context.cache.drop(marked));
  // An entry of another generation may be of the message just deleted.
  await reconcile(
    context,
    drops.flatMap(([, { entry }]) => (entry ? [sightingOf(entry)] : [])),
  );
  return new Set(drops.filter(([, { applied }]) => applied).map(([entry]) => keyText(entry)));
}

/**
 * Returns those of the keys that storage holds. Their add may be about to index them, and an entry
 * without a message would count towards `max_elements`. So each gets a marked entry, which stays in
 * that add's way until the sweep drops it.
 */
async function markUnindexed(
  { cache, storage }: Context,
  keys: MessageKey[],
): Promise<MessageKey[]> {
  if (keys.length === 0) return [];
  const found = await storage.readRecords(keys);
  const records = found.flatMap((record) => readable(record) ?? []);
  await cache.index(records);
  await cache.condemn(records);
  return keys.filter((_, index) => found[index] !== undefined);
}
