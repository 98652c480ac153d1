import { prefixOf } from '#contract';
import type { LogVisits } from '#core';
import { chunks, groupBy, STEP_LIMIT } from '#core';
import { line } from '../lines.ts';
import type { Shards } from '../shards.ts';

export const logVisitsOn = (shards: Shards): LogVisits => ({
  async scheduleLogs(visits) {
    const runs = [...groupBy(visits, ({ prefix }) => shards.of(prefix))].flatMap(([shard, all]) =>
      chunks(all, STEP_LIMIT).map((some) => {
        const fields = some.flatMap(({ prefix, atMs, replaces }) => [
          prefix,
          atMs ?? '',
          replaces ?? '',
        ]);
        return shards.run('schedule-logs', shard, line(...fields));
      }),
    );
    await Promise.all(runs);
  },

  async takeDueLogs(limit, retryMs) {
    const replies = await shards.onEveryShard('take-due-logs', line(limit, retryMs));
    return replies.flatMap(([atMs, ...prefixes]) =>
      prefixes.map((prefix) => ({ prefix, atMs: Number(atMs) })),
    );
  },

  logPrefixes: async (limit) => (await shards.onEveryShard('log-prefixes', line(limit))).flat(),

  async dyingQueues(limit, prefix) {
    if (prefix === undefined)
      return (await shards.onEveryShard('dying-queues', line(limit))).flat();
    const queues = await shards.run('dying-queues', shards.of(prefix), line(limit));
    return queues.filter((queue) => prefixOf(queue) === prefix);
  },
});
