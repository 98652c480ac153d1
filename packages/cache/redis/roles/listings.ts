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

  entriesAfter: (queue, { phase, rank, id }, limit) =>
    listEntries(shards, 'entries-after', queue, line(phase, rank, id, limit)),

  entriesOf: (queue, offset, limit) =>
    listEntries(shards, 'entries-of', queue, line(offset, limit)),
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
