import type Sqlite from 'libsql';
import * as z from 'zod/mini';
import { compiled } from '#contract/compiled';
import { objectIn } from '#contract/json-object';
import { type Content, contentBytes, type UnreadableRecord } from '#core';
import type { Table } from '../embedded/table.ts';
import { FORMAT_VERSION, type Row, unreadable } from '../rows.ts';

/** A row's state can take 100 KB. */
const ROWS_PER_READ = 100;

/** Fields that this release does not know pass through. */
const contentSchema = z.record(z.string(), z.string());

/** Text that is not JSON becomes a row that lacks every column, and so reads as damaged. */
const parse = (text: string): Row => objectIn(text) ?? { v: FORMAT_VERSION };

/**
 * Rows by key. Each is one JSON object, so a new column needs no migration and an unknown one is kept.
 * Content lies beside it, where reading or changing the row need not parse it.
 */
export class SqliteTable implements Table {
  readonly #statements;

  constructor(database: Sqlite.Database, name: string) {
    database.exec(
      `CREATE TABLE IF NOT EXISTS ${name} (key TEXT PRIMARY KEY, row TEXT NOT NULL, content TEXT)`,
    );
    const reading = (sql: string): Sqlite.Statement => database.prepare(sql).raw();
    this.#statements = {
      row: reading(`SELECT row FROM ${name} WHERE key = ?`),
      content: reading(`SELECT content FROM ${name} WHERE key = ?`),
      after: reading(`SELECT key, row FROM ${name} WHERE key > ? ORDER BY key LIMIT ?`),
      set: database.prepare(
        `INSERT INTO ${name} VALUES (?, ?, ?) ON CONFLICT DO UPDATE
         SET row = excluded.row, content = coalesce(excluded.content, content)`,
      ),
      delete: database.prepare(`DELETE FROM ${name} WHERE key BETWEEN ? AND ?`),
      clear: database.prepare(`DELETE FROM ${name}`),
    };
  }

  get(key: string): Row | undefined {
    const found = this.#statements.row.get([key]) as [string] | undefined;
    return found && parse(found[0]);
  }

  contentOf(key: string, row: Row): Content | UnreadableRecord {
    const [text] = this.#statements.content.get([key]) as [string];
    try {
      return compiled(contentSchema).parse(JSON.parse(text));
    } catch {
      return unreadable(row, key, 'its content is damaged');
    }
  }

  set(key: string, row: Row, content?: Content): void {
    const columns = content ? { ...row, content_bytes: contentBytes(content) } : row;
    this.#statements.set.run([
      key,
      JSON.stringify(columns),
      content ? JSON.stringify(content) : null,
    ]);
  }

  delete(key: string, throughKey = key): void {
    this.#statements.delete.run([key, throughKey]);
  }

  clear(): void {
    this.#statements.clear.run([]);
  }

  /** Reads whole parts, since a statement that is left half read would keep the log from being folded in. */
  *after(key: string): Generator<[key: string, row: Row, characters: number]> {
    for (let last: string | undefined = key; last !== undefined; ) {
      const part = this.#statements.after.all([last, ROWS_PER_READ]) as [string, string][];
      for (const [each, text] of part) yield [each, parse(text), text.length];
      last = part[ROWS_PER_READ - 1]?.[0];
    }
  }
}
