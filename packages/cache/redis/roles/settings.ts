import type { CachedSettings, Settings } from '#core';
import { STEP_LIMIT } from '#core';
import { line } from '../lines.ts';
import type { Shards } from '../shards.ts';
import { listingsOn } from './listings.ts';

export const settingsOn = (shards: Shards): CachedSettings => ({
  async configure(settings) {
    const items = settings.map((each) => ({ queue: each.name, line: settingsText(each) }));
    await shards.onItems('configure', '', items);
  },

  prefixesToReplan: async (limit) =>
    (await shards.onEveryShard('due-queues', line('replan', 0, limit))).flat(),

  async replan(prefix) {
    const swap = (...fields: string[]): Promise<string[]> =>
      shards.run('replan-swap', shards.of(prefix), line(prefix, ...fields));
    const [version, after = ''] = await swap('', '', '');
    if (version === undefined) return true;
    const names = await listingsOn(shards).queueNames({ after, limit: STEP_LIMIT, prefix });
    await shards.onQueues('replan', names);
    return (await swap(version, after, names[STEP_LIMIT - 1] ?? '')).length === 0;
  },
});

function settingsText({ level, version, values, unknown }: Settings): string {
  const set = Object.entries({ ...values, ...unknown }).filter(([, value]) => value);
  return line(level, version, ...set.map(([name, value]) => `${name}=${value}`));
}
