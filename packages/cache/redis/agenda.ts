/** What the housekeeper has to do, and the names of the queues that it is done to. */
import { PREFIX_END, prefixOf } from '#contract';
import { chunks, compareUtf8, groupBy, type LogVisit, STEP_LIMIT, type UpkeepTask } from '#core';
import { line } from './codec.ts';
import type { Shards } from './shards.ts';

export async function dueNames(
  shards: Shards,
  task: UpkeepTask | 'spread',
  limit: number,
  skipped: string[] = [],
): Promise<string[]> {
  const offsets = groupBy(skipped, (name) => shards.of(name));
  const pages = shards.all.map((shard) =>
    shards.run('due-queues', shard, line(task, offsets.get(shard)?.length ?? 0, limit)),
  );
  return (await Promise.all(pages)).flat();
}

export async function queueNames(
  shards: Shards,
  after: string,
  limit: number,
  prefix?: string,
): Promise<string[]> {
  const pages =
    prefix === undefined
      ? await shards.onEveryShard('queue-names', line(limit, `(${after}`, '+'))
      : await shards.run('queue-names', shards.of(prefix), line(limit, ...rangesOf(prefix, after)));
  return pages.flat().sort(compareUtf8).slice(0, limit);
}

/** The bounds of a prefix's names: itself, and those that go on from it with the separator. */
function rangesOf(prefix: string, after: string): string[] {
  const from = (name: string): string => (compareUtf8(name, after) > 0 ? `[${name}` : `(${after}`);
  const stem = prefix === PREFIX_END ? '' : prefix;
  const itself = stem ? [from(stem), `[${stem}`] : [];
  // `a:` has no such names: `a:::b` belongs to `a`.
  const hasLonger = prefixOf(stem + PREFIX_END) === prefix;
  return hasLonger ? [...itself, from(stem + PREFIX_END), `(${stem}:;`] : itself;
}

export async function spread(shards: Shards, prefix: string): Promise<boolean> {
  const swap = (...fields: string[]): Promise<string[]> =>
    shards.run('spread-swap', shards.of(prefix), line(prefix, ...fields));
  const [version, after = ''] = await swap('', '', '');
  if (version === undefined) return true;
  const names = await queueNames(shards, after, STEP_LIMIT, prefix);
  await shards.onItems(
    'replan',
    '',
    names.map((queue) => ({ queue, line: '' })),
  );
  return (await swap(version, after, names[STEP_LIMIT - 1] ?? '')).length === 0;
}

export async function scheduleLogs(shards: Shards, visits: LogVisit[]): Promise<void> {
  const runs = [...groupBy(visits, ({ prefix }) => shards.of(prefix))].flatMap(([shard, all]) =>
    chunks(all, STEP_LIMIT).map((some) => {
      const fields = some.flatMap(({ prefix, atMs, replaces }) => [prefix, atMs, replaces ?? '']);
      return shards.run('schedule-logs', shard, line(...fields));
    }),
  );
  await Promise.all(runs);
}

export async function takeDueLogs(
  shards: Shards,
  limit: number,
  retryMs: number,
): Promise<LogVisit[]> {
  const replies = await shards.onEveryShard('take-due-logs', line(limit, retryMs));
  return replies.flatMap(([atMs, ...prefixes]) =>
    prefixes.map((prefix) => ({ prefix, atMs: Number(atMs) })),
  );
}
