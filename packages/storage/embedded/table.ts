/** What storage within this process needs of the place that keeps its rows: SQLite, or memory. */
import type { Content, UnreadableRecord } from '#core';
import type { Row } from '../rows.ts';

/** Rows in the order of their keys. A row that has been read is the reader's to change. */
export interface Table {
  get(key: string): Row | undefined;
  contentOf(key: string, row: Row): Content | UnreadableRecord;
  /** Leaves the content as it is, unless given one, whose size then goes into `content_bytes`. */
  set(key: string, row: Row, content?: Content): void;
  delete(key: string, throughKey?: string): void;
  clear(): void;
  after(key: string): Iterable<[key: string, row: Row, characters: number]>;
}

const TABLE_NAMES = ['messages', 'settings', 'bookmarks', 'slots', 'ledgers'] as const;
export type Tables = Record<(typeof TABLE_NAMES)[number], Table>;

export const openTables = (open: (name: string) => Table): Tables =>
  Object.fromEntries(TABLE_NAMES.map((name) => [name, open(name)])) as Tables;

export interface Database {
  /** `work` never waits, so nothing comes between its reads and its writes. */
  transact<Result>(work: (tables: Tables) => Result): Result;
  close(): void;
}

/** The size of the content that was last written with this row. */
export const contentBytesOf = (row: Row): number => Number(row.content_bytes ?? 0);

/** Adds to the row's counters, of which an absent one is 0. */
export function raised(row: Row, counters: Record<string, number>): Row {
  for (const [column, by] of Object.entries(counters)) row[column] = Number(row[column] ?? 0) + by;
  return row;
}
