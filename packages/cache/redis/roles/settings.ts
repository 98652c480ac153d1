import { type CachedSettings, type Settings, STEP_LIMIT } from '#core';
import { line, type Named, named } from '../lines.ts';
import type { Shards } from '../shards.ts';
import { listingsOn } from './listings.ts';

export const settingsOn = (shards: Shards): CachedSettings => ({
  async configure(settings) {
    await shards.onItems('configure', {}, settings.map(asItem), settingsText);
  },

  async forgetSettings(settings) {
    await shards.onItems('forget-settings', {}, settings.map(asItem), ({ level, version }) =>
      line(level, version),
    );
  },

  prefixesToReplan: async (limit) =>
    (await shards.onEveryShard('due-queues', { task: 'replan', offset: 0, limit })).flat(),

  async replan(prefix) {
    const swap = (parameters: Named): Promise<string[]> =>
      shards.run('replan-swap', shards.of(prefix), { prefix, ...parameters });
    const [version, after = ''] = await swap({});
    if (version === undefined) return true;
    const names = await listingsOn(shards).queueNames({ after, limit: STEP_LIMIT, prefix });
    await shards.onQueues('replan', names);
    return (await swap({ version, last: after, next: names[STEP_LIMIT - 1] })).length === 0;
  },
});

/** A script is given a prefix as it is a queue. */
const asItem = (settings: Settings): Settings & { queue: string } => ({
  ...settings,
  queue: settings.name,
});

function settingsText(settings: Settings): string {
  const { level, version, values, purgedAtMs, lockedUntilMs, unknown } = settings;
  const noted = { [`${level}_purged_at`]: purgedAtMs, locked_until: lockedUntilMs };
  return line(level, version, named({ ...values, ...unknown, ...noted }));
}
