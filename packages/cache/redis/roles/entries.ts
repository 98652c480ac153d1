import type { Entries } from '#core';
import { stampOf } from '#core';
import { encodeRecord } from '../entry-line.ts';
import { forEachItem, outcomesOf } from '../items.ts';
import { effectsText, line } from '../lines.ts';
import type { Shards } from '../shards.ts';

export const entriesOn = (shards: Shards): Entries => ({
  index: (records) => forEachItem(shards, 'index', records, encodeRecord),

  read: async (keys) => (await outcomesOf(shards, 'read', keys)).map(({ entry }) => entry),

  replace(replacements) {
    const items = replacements.map((each) => ({ ...each.seen, ...each }));
    return outcomesOf(shards, 'replace', items, ({ seen, record, holdsLease }) => {
      const { revision, state, phase } = seen;
      const asSeen = line(revision, stampOf(state), phase, state.lease);
      return line(Number(holdsLease), asSeen, encodeRecord(record));
    });
  },

  markForRemoval: (removals) =>
    outcomesOf(shards, 'mark-for-removal', removals, ({ bySettle, remembers = false }) =>
      bySettle ? line(1, effectsText(bySettle)) : line(Number(remembers)),
    ),

  drop: (generations) => outcomesOf(shards, 'drop', generations, ({ generation }) => generation),
});
