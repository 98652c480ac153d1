import type { Recovery } from '#core';
import { QUEUE_LIMIT } from '#core';
import { line } from '../lines.ts';
import type { Shards } from '../shards.ts';

/** `old` is the layout of the release before. */
export const recoveryOn = (shards: Shards, old: Shards): Recovery => ({
  /**
   * Each shard has its own marker, as a cluster can lose one node's data. Shards that stand at the
   * same cursor share a step, so that losing them all costs one pass over storage, not one each.
   */
  async nextRebuildStep({ freshEpoch, claimMs }) {
    const markers = await shards.onEveryShard('rebuild-next', line(freshEpoch, claimMs));
    const first = markers.find(([status]) => status === 'open');
    if (!first) return markers.some(([status]) => status === 'busy') ? 'busy' : 'done';
    const cursor = first[2] as string;
    const epochs = markers.map((marker) => (marker[2] === cursor ? marker[1] : ''));
    return { epoch: epochs.join(','), cursor: JSON.parse(cursor) };
  },

  async finishRebuildStep(step, cursor) {
    const cursors = line(JSON.stringify(step.cursor), JSON.stringify(cursor));
    const finish = (epoch: string, shard: number): unknown =>
      epoch && shards.run('rebuild-finish', shard, line(epoch, cursors));
    await Promise.all(step.epoch.split(',').map(finish));
  },

  async restartRebuild({ epoch, cursor }) {
    await shards.onEveryShard('rebuild-restart', line(epoch, JSON.stringify(cursor)));
  },

  async swapPatrol({ expected, next }) {
    const parameters = line(JSON.stringify(expected), JSON.stringify(next));
    const [saved] = await shards.run('swap-patrol', 0, parameters);
    return JSON.parse(saved as string);
  },

  hasOldKeys: async () =>
    (await old.onEveryShard('old-keys-exist')).some(([count]) => count !== '0'),

  async deleteOldKeys() {
    const pages = await old.onEveryShard('queue-names', line(QUEUE_LIMIT, '-', '+'));
    const deletions = pages.map((names, shard) =>
      old.run(
        'old-keys-delete',
        shard,
        '',
        names.map((name) => [name, '']),
      ),
    );
    await Promise.all(deletions);
    return pages.every(({ length }) => length < QUEUE_LIMIT);
  },
});
