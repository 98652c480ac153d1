import {
  type Content,
  type Found,
  type Ledger,
  type Ledgers,
  type LogState,
  newLedger,
  orThrow,
  type Reservation,
  type Slot,
  type Slots,
  type SlotWithContent,
} from '#core';
import {
  changeColumns,
  ENTRY_COLUMNS,
  logStateColumns,
  reservedColumns,
  slotColumns,
  slotKey,
  toLedger,
  toSlot,
} from '../log-rows.ts';
import { FORMAT_VERSION, type Row } from '../rows.ts';
import { contentBytesOf, type Database, raised } from './table.ts';

const isEntry = (row: Row | undefined): row is Row => row?.generation !== undefined;

export class EmbeddedSlots implements Slots {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  async fill(prefix: string, given: SlotWithContent[]): Promise<boolean[]> {
    return this.#database.transact(({ slots }) =>
      given.map((slot) => {
        const key = slotKey(prefix, slot.position);
        if (slots.get(key)) return false;
        slots.set(key, slotColumns(prefix, slot), slot.content);
        return true;
      }),
    );
  }

  async read(prefix: string, positions: number[]): Promise<(Slot | undefined)[]> {
    return this.#database.transact(({ slots }) =>
      positions.map((position) => {
        const key = slotKey(prefix, position);
        const row = slots.get(key);
        return row && toSlot(row, position, key, contentBytesOf(row));
      }),
    );
  }

  async readContents(prefix: string, positions: number[]): Promise<Found<Content>[]> {
    return this.#database.transact(({ slots }) =>
      positions.map((position) => {
        const key = slotKey(prefix, position);
        const row = slots.get(key);
        return isEntry(row) ? slots.contentOf(key, row) : undefined;
      }),
    );
  }

  async erase(prefix: string, positions: number[], atMs: number): Promise<void> {
    this.#database.transact(({ slots }) => {
      for (const position of positions) {
        const key = slotKey(prefix, position);
        const row = slots.get(key);
        if (!isEntry(row)) continue;
        for (const column of ENTRY_COLUMNS) delete row[column];
        slots.set(key, { ...row, written_at: atMs }, {});
      }
    });
  }

  /** From the start of the log, which also takes what a writer put there too late. */
  async delete(prefix: string, _after: number, through: number): Promise<void> {
    this.#database.transact(({ slots }) =>
      slots.delete(slotKey(prefix, 0), slotKey(prefix, through)),
    );
  }
}

const ledgerOf = (prefix: string, row: Row | undefined): Ledger =>
  row ? orThrow(toLedger(row, prefix)) : newLedger(prefix);

export class EmbeddedLedgers implements Ledgers {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  async read(prefix: string): Promise<Ledger> {
    return this.#database.transact(({ ledgers }) => ledgerOf(prefix, ledgers.get(prefix)));
  }

  async reserve(prefix: string, reservation: Reservation): Promise<Ledger | undefined> {
    return this.#database.transact(({ ledgers }) => {
      const old = ledgers.get(prefix);
      if (ledgerOf(prefix, old).reservedBytes > reservation.ifReservedAtMost) return undefined;
      const row = raised(
        { ...old, v: FORMAT_VERSION, prefix, appended_at: reservation.atMs },
        reservedColumns(reservation),
      );
      ledgers.set(prefix, row);
      return ledgerOf(prefix, row);
    });
  }

  async swap(prefix: string, version: number, state: LogState): Promise<boolean> {
    return this.#database.transact(({ ledgers }) => {
      const old = ledgers.get(prefix);
      if (ledgerOf(prefix, old).version !== version) return false;
      ledgers.set(prefix, { ...old, ...logStateColumns(prefix, version, state) });
      return true;
    });
  }

  async forget(ledger: Ledger): Promise<boolean> {
    return this.#database.transact(({ ledgers }) => {
      const row = ledgers.get(ledger.prefix);
      const seen = Object.entries(changeColumns(ledger));
      if (!row || seen.some(([column, value]) => (row[column] ?? 0) !== value)) return false;
      ledgers.delete(ledger.prefix);
      return true;
    });
  }
}
