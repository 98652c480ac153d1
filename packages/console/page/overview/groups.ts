/** Turns the list of queues into the rows of the overview. */
import { prefixOf } from '#contract/prefix';
import type { Counts } from '../parts/depth.tsx';
import type { QueueRow } from '../service.ts';

export interface Group extends Required<Counts> {
  prefix: string;
  /** Whether any of its queues is. */
  paused: boolean;
  queues: QueueRow[];
}

export function totalOf(rows: Counts[]): Counts {
  const sum = (state: keyof Counts): number =>
    rows.reduce((total, row) => total + (row[state] ?? 0), 0);
  return { ready: sum('ready'), leased: sum('leased'), locked: sum('locked') };
}

/** A prefix whose queues are all empty has a group too, if it has dead letters. */
export function groupsOf(
  queues: QueueRow[],
  dead: Map<string, number>,
  search: string,
  sort?: string,
): Group[] {
  const matches = (name: string): boolean => name.toLowerCase().includes(search.toLowerCase());
  const byPrefix = new Map<string, QueueRow[]>(
    [...dead.keys()].filter(matches).map((prefix) => [prefix, []]),
  );
  for (const row of queues.filter(({ queue }) => matches(queue))) {
    const prefix = prefixOf(row.queue);
    if (!byPrefix.get(prefix)?.push(row)) byPrefix.set(prefix, [row]);
  }
  const order = orderBy(sort);
  return [...byPrefix]
    .map(([prefix, rows]) => ({
      prefix,
      queues: rows.sort(order),
      paused: rows.some(({ paused }) => paused),
      ...totalOf(rows),
      dead: dead.get(prefix) ?? 0,
    }))
    .sort((one, other) => order(one, other) || one.prefix.localeCompare(other.prefix));
}

/** By default, trouble first: dead letters, then a pause, then the longest backlog. */
function orderBy(sort?: string): (one: Counts | QueueRow, other: Counts | QueueRow) => number {
  const keys = sort ? [sort] : ['dead', 'paused', 'ready'];
  return (one, other) => {
    const gaps = keys.map((key) => Number(Reflect.get(other, key)) - Number(Reflect.get(one, key)));
    return gaps.find(Boolean) ?? 0;
  };
}
