import { type Counter, type PrefixStats, type Stats, sumOf } from '#core';
import { line } from '../lines.ts';
import type { Shards } from '../shards.ts';

export const statsOn = (shards: Shards): Stats => ({
  async addCounts(counts) {
    await shards.onItems('add-counts', {}, counts, ({ counter, detail, amount }) =>
      line(counter, detail, amount),
    );
  },

  async readStats(isPublishing) {
    const replies = await shards.onEveryShard('read-stats', { is_publishing: isPublishing });
    return replies.flatMap((texts) => {
      const [whole, ...named] = texts.map(decodeStats) as [PrefixStats, ...PrefixStats[]];
      return [...named, remainderOf(whole, named)];
    });
  },
});

function decodeStats(text: string): PrefixStats {
  const [[prefix = '', ...fields] = [], ...counts] = text
    .split('\n')
    .map((each) => each.split('\t'));
  const [sinceMs = 0, size = 0, ready = 0, leased = 0, oldestAtMs] = fields.map(Number);
  return {
    prefix,
    sinceMs,
    ready,
    leased,
    locked: size - ready - leased,
    oldestAtMs: oldestAtMs || null,
    counts: counts.map(([counter, detail = '', amount]) => ({
      counter: counter as Counter,
      detail,
      amount: Number(amount),
    })),
  };
}

/** The shard's own depth includes that of the prefixes with a stats. */
function remainderOf(whole: PrefixStats, named: PrefixStats[]): PrefixStats {
  const left = (state: 'ready' | 'leased' | 'locked'): number =>
    whole[state] - sumOf(named, (each) => each[state]);
  const depth = { ready: left('ready'), leased: left('leased'), locked: left('locked') };
  const isOldestHere =
    Object.values(depth).some(Boolean) &&
    named.every(({ oldestAtMs }) => (oldestAtMs ?? Infinity) > (whole.oldestAtMs ?? 0));
  return {
    ...whole,
    ...depth,
    prefix: null,
    sinceMs: 0,
    oldestAtMs: isOldestHere ? whole.oldestAtMs : null,
  };
}
