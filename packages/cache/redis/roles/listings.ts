import { type Hold, PREFIX_END, prefixOf } from '#contract';
import type { Listings, Order } from '#core';
import { compareUtf8, groupBy, sumOf, zip } from '#core';
import { listEntries } from '../items.ts';
import { line } from '../lines.ts';
import type { Shards } from '../shards.ts';

export const listingsOn = (shards: Shards): Listings => ({
  async count(name, level = 'queue') {
    const replies =
      name === null
        ? await shards.onEveryShard('count')
        : [await shards.onQueue('count', name, level)];
    return {
      count: sumOf(replies, ([, size]) => Number(size)),
      recovered: replies.every(([recovered]) => recovered === '1'),
    };
  },

  async queueNames({ after, limit, prefix }) {
    const pages =
      prefix === undefined
        ? await shards.onEveryShard('queue-names', line(limit, `(${after}`, '+'))
        : await shards.run(
            'queue-names',
            shards.of(prefix),
            line(limit, ...rangesOf(prefix, after)),
          );
    return pages.flat().sort(compareUtf8).slice(0, limit);
  },

  async depths(queues) {
    return (await shards.onQueues('depths', queues)).map((each) => {
      const fields = each.split('\t');
      const [
        ready = 0,
        leased = 0,
        locked = 0,
        parked = 0,
        dying = 0,
        paused,
        pulledAtMs,
        awaits,
        untilMs,
      ] = fields.map(Number);
      return {
        ...{
          ready,
          leased,
          locked,
          parked,
          dying,
          paused: paused === 1,
          awaitsTakeBack: awaits === 1,
        },
        heldBy: (fields.at(-1) || null) as Hold | null,
        heldUntilMs: untilMs || null,
        lastPullAtMs: pulledAtMs || null,
      };
    });
  },

  sizes: async (queues) => (await shards.onQueues('sizes', queues)).map(Number),

  async entriesIn(stretches, limit) {
    if (stretches.length === 0) return { listed: [], isEnd: true };
    const byQueue = groupBy(stretches, ({ queue }) => queue);
    const items = [...byQueue.values()].map((ofQueue) =>
      ofQueue.map(({ order, rank, lastRank, id }) => line(order, rank, lastRank, id)).join('\n'),
    );
    const { header, entries } = await listEntries(
      shards,
      'entries-in',
      [...byQueue.keys()],
      line(limit),
      items,
    );
    const [isEnd, ...places] = header.split('\t');
    const listed = zip(entries, places).map(([entry, place]) => {
      const [order, rank] = place.split(' ');
      return {
        entry,
        place: { queue: entry.queue, id: entry.id, order: order as Order, rank: Number(rank) },
      };
    });
    return { listed, isEnd: isEnd === '1' };
  },

  async idsAfter(queues, cursor, limit) {
    return (await shards.onQueues('ids-after', queues, line(limit, cursor || '\t'))).map((each) => {
      const [score = '', ...ids] = each.split('\t');
      return { ids, cursor: ids.length < limit ? null : line(score, ids.at(-1) as string) };
    });
  },
});

/** The bounds of a prefix's names: itself, and those that go on from it with the separator. */
function rangesOf(prefix: string, after: string): string[] {
  const from = (name: string): string => (compareUtf8(name, after) > 0 ? `[${name}` : `(${after}`);
  const stem = prefix === PREFIX_END ? '' : prefix;
  const itself = stem ? [from(stem), `[${stem}`] : [];
  // `a:` has no such names: `a:::b` belongs to `a`.
  const hasLonger = prefixOf(stem + PREFIX_END) === prefix;
  return hasLonger ? [...itself, from(stem + PREFIX_END), `(${stem}:;`] : itself;
}
