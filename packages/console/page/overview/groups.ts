/** Turns the list of queues into the rows of the overview. */
import { prefixOf } from '#contract/prefix';
import { type Counts, countsOf } from '../counts.ts';
import type { QueueRow } from '../service.ts';

export interface Totals extends Counts {
  /** How many of its queues are. */
  paused: number;
}

export interface Line extends Totals {
  row: QueueRow;
}

export interface Group extends Totals {
  prefix: string;
  dead: number;
  lines: Line[];
}

const totalsOf = (rows: QueueRow[]): Totals => ({
  ...countsOf(rows),
  paused: rows.filter(({ paused }) => paused).length,
});

/** A prefix whose queues are all empty has a group too, if it has dead letters. */
export function groupsOf(
  queues: QueueRow[],
  dead: Map<string, number>,
  search: string,
  sort?: string,
): Group[] {
  const matches = (name: string): boolean =>
    name.toLowerCase().includes(search.trim().toLowerCase());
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
      lines: rows.map((row) => ({ row, ...totalsOf([row]) })).sort(order),
      ...totalsOf(rows),
      dead: dead.get(prefix) ?? 0,
    }))
    .sort((one, other) => order(one, other) || one.prefix.localeCompare(other.prefix));
}

/** By default, trouble first: dead letters, the held, pauses, the parked, and then the longest backlog. */
function orderBy(sort?: string): (one: Totals, other: Totals) => number {
  const keys = sort ? [sort] : ['dead', 'held', 'paused', 'parked', 'ready'];
  return (one, other) => {
    const gaps = keys.map((key) => Number(Reflect.get(other, key)) - Number(Reflect.get(one, key)));
    return gaps.find(Boolean) ?? 0;
  };
}
