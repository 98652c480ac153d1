import { EmbeddedStorage } from '../embedded/storage.ts';
import { SqliteDatabase } from './database.ts';

/** The local server's storage: a folder that one process has to itself. */
export class SqliteStorage extends EmbeddedStorage {
  readonly name: string;

  constructor(folder: string) {
    const database = new SqliteDatabase(folder);
    super(database);
    this.name = database.name;
  }
}
