import { type Ledger, type Ledgers, newLedger, orThrow, type Slots } from '#core';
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

export const slotsOn = (database: Database): Slots => ({
  async fill(prefix, given) {
    return database.transact(({ slots }) =>
      given.map((slot) => {
        const key = slotKey(prefix, slot.position);
        if (slots.get(key)) return false;
        slots.set(key, slotColumns(prefix, slot), slot.content);
        return true;
      }),
    );
  },

  async read(prefix, positions) {
    return database.transact(({ slots }) =>
      positions.map((position) => {
        const key = slotKey(prefix, position);
        const row = slots.get(key);
        return row && toSlot(row, position, key, contentBytesOf(row));
      }),
    );
  },

  async readContents(prefix, positions) {
    return database.transact(({ slots }) =>
      positions.map((position) => {
        const key = slotKey(prefix, position);
        const row = slots.get(key);
        return isEntry(row) ? slots.contentOf(key, row) : undefined;
      }),
    );
  },

  async erase(prefix, positions, atMs) {
    database.transact(({ slots }) => {
      for (const position of positions) {
        const key = slotKey(prefix, position);
        const row = slots.get(key);
        if (!isEntry(row)) continue;
        for (const column of ENTRY_COLUMNS) delete row[column];
        slots.set(key, { ...row, written_at: atMs }, {});
      }
    });
  },

  /** From the start of the log, which also takes what a writer put there too late. */
  async delete(prefix, _after, through) {
    database.transact(({ slots }) => slots.delete(slotKey(prefix, 0), slotKey(prefix, through)));
  },
});

const ledgerOf = (prefix: string, row: Row | undefined): Ledger =>
  row ? orThrow(toLedger(row, prefix)) : newLedger(prefix);

export const ledgersOn = (database: Database): Ledgers => ({
  async read(prefix) {
    return database.transact(({ ledgers }) => ledgerOf(prefix, ledgers.get(prefix)));
  },

  async reserve(prefix, reservation) {
    return database.transact(({ ledgers }) => {
      const old = ledgers.get(prefix);
      if (ledgerOf(prefix, old).reservedBytes > reservation.ifReservedAtMost) return undefined;
      const row = raised(
        { ...old, v: FORMAT_VERSION, prefix, appended_at: reservation.atMs },
        reservedColumns(reservation),
      );
      ledgers.set(prefix, row);
      return ledgerOf(prefix, row);
    });
  },

  async swap(prefix, version, state) {
    return database.transact(({ ledgers }) => {
      const old = ledgers.get(prefix);
      if (ledgerOf(prefix, old).version !== version) return false;
      ledgers.set(prefix, { ...old, ...logStateColumns(prefix, version, state) });
      return true;
    });
  },

  async forget(ledger) {
    return database.transact(({ ledgers }) => {
      const row = ledgers.get(ledger.prefix);
      const seen = Object.entries(changeColumns(ledger));
      if (!row || seen.some(([column, value]) => (row[column] ?? 0) !== value)) return false;
      ledgers.delete(ledger.prefix);
      return true;
    });
  },
});
