import { PREFIX_END, prefixOf } from '#contract';
import type { Listings } from '#core';
import { compareUtf8, sumOf } from '#core';
import { listEntries } from '../items.ts';
import { line } from '../lines.ts';
import type { Shards } from '../shards.ts';

export const listingsOn = (shards: Shards): Listings => ({
  async count(queue) {
    const replies =
      queue === null ? await shards.onEveryShard('count') : [await shards.onQueue('count', queue)];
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
      const [ready = 0, leased = 0, locked = 0, paused] = each.split('\t').map(Number);
      return { ready, leased, locked, paused: paused === 1 };
    });
  },

  sizes: async (queues) => (await shards.onQueues('sizes', queues)).map(Number),

  async entriesAfter(queue, { phase, rank, id }, limit) {
    const parameters = line(phase, rank, id, limit);
    const { header, entries } = await listEntries(shards, 'entries-after', [queue], parameters);
    return { entries, isEnd: header === '1' };
  },

  firstEntries: async (queue, limit) =>
    (await listEntries(shards, 'first-entries', [queue], line(limit))).entries,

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
