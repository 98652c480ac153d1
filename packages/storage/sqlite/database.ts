import { createHash, randomUUID } from 'node:crypto';
import Sqlite from 'libsql';
import { engineDown } from '#core';
import { type Database, openTables, type Tables } from '../embedded/table.ts';
import { FORMAT_VERSION } from '../rows.ts';
import { prepareFolder } from './folder.ts';
import { SqliteTable } from './table.ts';

/**
 * The exclusive lock keeps a second server out, and the system lifts it when this one dies. A commit
 * reaches the system before it returns, so it outlives the process, but does not wait for the disk.
 */
const OPEN =
  'PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL';

/** The library keeps a closed file locked until its statements are collected. A read is what lifts the lock. */
const RELEASE = 'PRAGMA journal_mode = DELETE; PRAGMA locking_mode = NORMAL; PRAGMA schema_version';

/** Throws the system's or SQLite's own error if the folder cannot be used: SQLITE_BUSY if it is taken. */
export class SqliteDatabase implements Database {
  readonly #tables: Tables;
  /** Differs for a copy of the folder, and for a new folder in its place. */
  readonly name: string;
  readonly #sqlite: Sqlite.Database;

  constructor(folder: string) {
    const file = prepareFolder(folder);
    this.#sqlite = new Sqlite(file);
    this.#sqlite.exec(`${OPEN}; BEGIN EXCLUSIVE`);
    this.#tables = openTables((name) => new SqliteTable(this.#sqlite, name));
    const about = new SqliteTable(this.#sqlite, 'about');
    const identity = about.get('identity') ?? { v: FORMAT_VERSION, id: randomUUID() };
    about.set('identity', identity);
    this.#sqlite.exec('COMMIT');
    this.name = createHash('sha256').update(`${identity.id}${file}`).digest('hex').slice(0, 16);
  }

  transact<Result>(work: (tables: Tables) => Result): Result {
    if (!this.#sqlite.open) throw engineDown('storage', 'it is closed');
    try {
      this.#sqlite.exec('BEGIN');
      const result = work(this.#tables);
      this.#sqlite.exec('COMMIT');
      return result;
    } catch (error) {
      // A full disk has rolled it back already.
      if (this.#sqlite.inTransaction) this.#sqlite.exec('ROLLBACK');
      const { code } = error as { code?: string };
      throw code?.startsWith('SQLITE_') ? engineDown('storage', code) : error;
    }
  }

  close(): void {
    if (!this.#sqlite.open) return;
    this.#sqlite.exec(RELEASE);
    this.#sqlite.close();
  }
}
