import { chunks, groupBy, QUEUE_LIMIT, type Upkeep } from '#core';
import { listEntries, outcomesOf } from '../items.ts';
import type { Shards } from '../shards.ts';

export const upkeepOn = (shards: Shards): Upkeep => ({
  async dueQueues({ task, limit, skipped = [] }) {
    const offsets = groupBy(skipped, (name) => shards.of(name));
    const pages = shards.all.map((shard) =>
      shards.run('due-queues', shard, { task, offset: offsets.get(shard)?.length ?? 0, limit }),
    );
    return (await Promise.all(pages)).flatMap((names) => chunks(names, QUEUE_LIMIT));
  },

  async takeBack(queues, phase, stamp) {
    const listed = await listEntries(shards, 'take-back', queues, { phase, stamp });
    return { outOfAttempts: listed.outOfAttempts, takenBack: listed.takenBack };
  },

  markExpired: async (queues) => (await listEntries(shards, 'mark-expired', queues)).entries,

  async readEviction(queue) {
    const [saved] = await shards.onQueue('read-eviction', queue);
    const [allowed, cursor] = saved?.split('\t') ?? [];
    return cursor ? { allowed: Number(allowed), cursor: JSON.parse(cursor) } : undefined;
  },

  markExcess: async (queue, { allowed, cursor }) =>
    (await listEntries(shards, 'mark-excess', [queue], { allowed, cursor: JSON.stringify(cursor) }))
      .entries,

  claimDying: async (queues, limit) =>
    (await listEntries(shards, 'claim-dying', queues, { limit })).entries,

  unclaimDying: (keys) => outcomesOf(shards, 'unclaim-dying', keys),
});
