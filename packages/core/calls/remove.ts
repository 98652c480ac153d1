import { LIMITS, type Reply, type Request } from '#contract';
import { reconcile, sightingOf } from '../consistency/reconcile.ts';
import { chunks, zip } from '../lists.ts';
import type { MessageKey } from '../model/message.ts';
import type { Context } from '../ports/context.ts';

export async function remove(
  context: Context,
  { queue, ids }: Request<'remove'>,
): Promise<Reply<'remove'>> {
  const reply = { cache_removed: 0, storage_removed: 0 };
  const allKeys = [...new Set(ids)].map((id) => ({ queue, id }));
  for (const keys of chunks(allKeys, LIMITS.batchItems)) {
    const { dropped, deleted } = await removeOutright(context, keys, () =>
      context.storage.delete(keys),
    );
    reply.cache_removed += dropped.filter(Boolean).length;
    reply.storage_removed += deleted;
  }
  return reply;
}

/**
 * Marks, deletes, drops. The mark lets a sweep finish what a crash interrupts, and it names the
 * generation to drop, so that a namesake added after the delete keeps its entry.
 */
export async function removeOutright<Deleted>(
  context: Context,
  keys: MessageKey[],
  deleteFromStorage: () => Promise<Deleted>,
): Promise<{ dropped: boolean[]; deleted: Deleted }> {
  const marks = await context.cache.condemn(keys);
  const deleted = await deleteFromStorage();
  const drops = await context.cache.drop(
    zip(keys, marks).map(([{ queue, id }, { entry }]) => ({
      queue,
      id,
      generation: entry?.generation ?? '',
    })),
  );
  // An entry that appeared since the mark may be of the message just deleted.
  await reconcile(
    context,
    drops.flatMap(({ entry }) => (entry ? [sightingOf(entry)] : [])),
  );
  return { dropped: drops.map(({ applied }) => applied), deleted };
}
