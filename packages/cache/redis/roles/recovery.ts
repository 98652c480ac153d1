import type { Recovery } from '#core';
import { QUEUE_LIMIT, sumOf } from '#core';
import { line } from '../lines.ts';
import { Marks } from '../marks.ts';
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

  async recheck({ evenIfUnderWay }) {
    await shards.onEveryShard('recheck', line(Number(evenIfUnderWay)));
  },

  async status({ mark }) {
    // A mark that was left under other keys says nothing about these.
    const [tag, ...saved]: string[] = JSON.parse(mark || '[]');
    const marks = new Marks('recovery', tag === shards.tagOf(0) ? saved : []);
    const parameters = line(Number(mark !== undefined));
    const replies = await Promise.all(
      shards.all.map((shard) => shards.run('status', shard, parameters, [], { marks })),
    );
    return {
      recovered: replies.every(([recovered]) => recovered === '1'),
      count: sumOf(replies, ([, size]) => Number(size)),
      rebuiltAtMs: Math.min(...replies.map(([, , atMs]) => Number(atMs))),
      patrol: JSON.parse(replies[0]?.[3] as string),
      mark: JSON.stringify([shards.tagOf(0), ...marks.byShard]),
    };
  },

  checkKeys: async (queues) => !(await shards.onQueues('check-keys', queues)).includes('0'),

  async evictionPolicy() {
    const [policy] = await shards.run('eviction-policy', 0, '');
    return policy || undefined;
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
