import { prefixOf } from '#contract';
import type { Wakes } from '#core';
import type { Shards } from '../shards.ts';

export const wakesOn = (shards: Shards): Wakes => ({
  async wakeForOverdue(prefix) {
    const names = shards.wakeTargets.map(({ name }) => name);
    await shards.onQueues(
      'replan',
      names.filter((name) => prefix === undefined || prefixOf(name) === prefix),
    );
  },

  async leave(queue, worker) {
    await shards.onQueue('leave', queue, {}, { worker: { ...worker, isIdle: true } });
  },

  unanswered: () =>
    Promise.all(
      shards.wakeTargets.map(async ({ name }) => {
        const [sinceMs] = await shards.onQueue('unanswered', name);
        return { name, sinceMs: Number(sinceMs) || null };
      }),
    ),
});
