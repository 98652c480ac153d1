import { BTreeEx } from 'sorted-btree/extended/index.js';
import { type Content, contentBytes } from '#core';
import { EmbeddedStorage } from '../embedded/storage.ts';
import { openTables, type Table, type Tables } from '../embedded/table.ts';
import type { Row } from '../rows.ts';

class MemoryTable implements Table {
  readonly #rows = new BTreeEx<string, { row: Row; content?: Content }>();

  get(key: string): Row | undefined {
    const found = this.#rows.get(key);
    return found && { ...found.row };
  }

  contentOf(key: string): Content {
    return { ...this.#rows.get(key)?.content };
  }

  set(key: string, row: Row, content?: Content): void {
    if (content)
      this.#rows.set(key, { row: { ...row, content_bytes: contentBytes(content) }, content });
    else this.#rows.set(key, { ...this.#rows.get(key), row });
  }

  delete(key: string, throughKey = key): void {
    this.#rows.deleteRange(key, throughKey, true);
  }

  clear(): void {
    this.#rows.clear();
  }

  *after(key: string): Generator<[key: string, row: Row, characters: number]> {
    for (const [each, { row }] of this.#rows.entries(key))
      if (each !== key) yield [each, { ...row }, JSON.stringify(row).length];
  }
}

/** Holds its rows for as long as the process lives. */
export class MemoryStorage extends EmbeddedStorage {
  readonly tables: Tables;

  constructor() {
    const tables = openTables(() => new MemoryTable());
    super({ transact: (work) => work(tables), close() {} });
    this.tables = tables;
  }
}
