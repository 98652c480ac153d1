import type { Reply, Request } from '#contract';
import { nameIn, toCursor } from '../cursors.ts';
import { zip } from '../lists.ts';
import { pageSize } from '../model/defaults.ts';
import type { Context } from '../ports/context.ts';
import { countAfterHelping } from '../recovery/rebuild.ts';

export async function listQueues(
  context: Context,
  { queue_prefix, queue, limit, cursor }: Request<'list-queues'>,
): Promise<Reply<'list-queues'>> {
  const after = nameIn(cursor);
  const size = pageSize(limit);
  await countAfterHelping(context, queue ?? (queue_prefix || null));
  const found = queue
    ? [queue]
    : await context.cache.listings.queueNames({
        after,
        limit: size + 1,
        prefix: queue_prefix || undefined,
      });
  const names = found.slice(0, size);
  const queues = zip(names, await context.cache.listings.depths(names))
    .map(([queue, census]) => ({ queue, ...census }))
    .filter(({ ready, leased, locked }) => ready + leased + locked > 0);
  return { queues, cursor: found.length > size ? toCursor(names.at(-1)) : null };
}
