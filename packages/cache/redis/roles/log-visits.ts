import { prefixOf } from '#contract';
import { chunks, groupBy, type LogVisits, STEP_LIMIT } from '#core';
import type { Shards } from '../shards.ts';

export const logVisitsOn = (shards: Shards): LogVisits => ({
  async scheduleLogs(visits) {
    const lines = visits.map(({ prefix, atMs, replaces }) => ({ prefix, at: atMs, replaces }));
    const runs = [...groupBy(lines, ({ prefix }) => shards.of(prefix))].flatMap(([shard, all]) =>
      chunks(all, STEP_LIMIT).map((some) => shards.run('schedule-logs', shard, some)),
    );
    await Promise.all(runs);
  },

  async takeDueLogs(limit, retryMs) {
    const replies = await shards.onEveryShard('take-due-logs', { limit, retry_ms: retryMs });
    return replies.flatMap(([atMs, ...prefixes]) =>
      prefixes.map((prefix) => ({ prefix, atMs: Number(atMs) })),
    );
  },

  logPrefixes: async (limit) =>
    (await shards.onEveryShard('agenda-names', { task: 'log', limit })).flat(),

  async dyingQueues(limit, prefix) {
    const parameters = { task: 'dead-letters', limit };
    if (prefix === undefined) return (await shards.onEveryShard('agenda-names', parameters)).flat();
    const queues = await shards.run('agenda-names', shards.of(prefix), parameters);
    return queues.filter((queue) => prefixOf(queue) === prefix);
  },
});
