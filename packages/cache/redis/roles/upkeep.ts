import type { Upkeep } from '#core';
import { groupBy } from '#core';
import { listEntries, outcomesOf } from '../items.ts';
import { line } from '../lines.ts';
import type { Shards } from '../shards.ts';
import { decodeTakeBack } from './leases.ts';

export const upkeepOn = (shards: Shards): Upkeep => ({
  async dueQueues({ task, limit, skipped = [] }) {
    const offsets = groupBy(skipped, (name) => shards.of(name));
    const pages = shards.all.map((shard) =>
      shards.run('due-queues', shard, line(task, offsets.get(shard)?.length ?? 0, limit)),
    );
    return (await Promise.all(pages)).flat();
  },

  async takeBack(queue, phase, stamp) {
    const [, body] = await shards.onQueue('take-back', queue, line(phase, stamp));
    const { outOfAttempts, takenBack } = decodeTakeBack([queue], body);
    return { outOfAttempts, takenBack };
  },

  markExpired: (queue) => listEntries(shards, 'mark-expired', queue),

  markExcess: (queue) => listEntries(shards, 'mark-excess', queue),

  claimDying: (queue, limit) => listEntries(shards, 'claim-dying', queue, line(limit)),

  unclaimDying: (keys) => outcomesOf(shards, 'unclaim-dying', keys),
});
