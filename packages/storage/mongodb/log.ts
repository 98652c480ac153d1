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
  zip,
} from '#core';
import { inParts } from '../in-parts.ts';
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
import { type Connection, isDuplicateKey } from './connection.ts';
import { contentOf, WITHOUT_CONTENT } from './content.ts';

const idsOf = (prefix: string, positions: number[]): string[] =>
  positions.map((position) => slotKey(prefix, position));

export class MongoSlots implements Slots {
  readonly #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  async fill(prefix: string, slots: SlotWithContent[]): Promise<boolean[]> {
    const inserts = slots.map((slot) => ({
      insertOne: {
        document: {
          _id: slotKey(prefix, slot.position),
          ...slotColumns(prefix, slot),
          ...slot.content,
        },
      },
    }));
    const { duplicates } = await this.#connection.write('slots', inserts);
    return slots.map((_, index) => !duplicates.has(index));
  }

  read(prefix: string, positions: number[]): Promise<(Slot | undefined)[]> {
    return inParts(positions, async (some) => {
      const found = await this.#connection.find('slots', idsOf(prefix, some), WITHOUT_CONTENT);
      return zip(some, found).map(
        ([position, row]) => row && toSlot(row, position, row._id, Number(row.content_bytes)),
      );
    });
  }

  async readContents(prefix: string, positions: number[]): Promise<Found<Content>[]> {
    const found = await this.#connection.find('slots', idsOf(prefix, positions));
    return found.map((row) => (row?.generation === undefined ? undefined : contentOf(row)));
  }

  async erase(prefix: string, positions: number[], atMs: number): Promise<void> {
    await this.#connection.run(({ slots }) =>
      slots.updateMany(
        { _id: { $in: idsOf(prefix, positions) }, generation: { $exists: true } },
        {
          $set: { written_at: atMs },
          $unset: Object.fromEntries(ENTRY_COLUMNS.map((name) => [name, true])),
        },
      ),
    );
  }

  /** From the start of the log, which also takes what a writer put there too late. */
  async delete(prefix: string, _after: number, through: number): Promise<void> {
    await this.#connection.run(({ slots }) =>
      slots.deleteMany({ _id: { $gte: slotKey(prefix, 0), $lte: slotKey(prefix, through) } }),
    );
  }
}

export class MongoLedgers implements Ledgers {
  readonly #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  async read(prefix: string): Promise<Ledger> {
    const [row] = await this.#connection.find('ledgers', [prefix]);
    return row ? orThrow(toLedger(row, prefix)) : newLedger(prefix);
  }

  reserve(prefix: string, reservation: Reservation): Promise<Ledger | undefined> {
    return this.#update(
      prefix,
      { reserved_bytes: { $not: { $gt: reservation.ifReservedAtMost } } },
      {
        $set: { v: FORMAT_VERSION, prefix, appended_at: reservation.atMs },
        $inc: reservedColumns(reservation),
      },
    );
  }

  async swap(prefix: string, version: number, state: LogState): Promise<boolean> {
    const isCurrent = { version: version || { $exists: false } };
    const update = { $set: logStateColumns(prefix, version, state) };
    return (await this.#update(prefix, isCurrent, update, version === 0)) !== undefined;
  }

  async forget(ledger: Ledger): Promise<boolean> {
    const tests = Object.entries(changeColumns(ledger)).map(([name, seen]) => [
      name,
      { $in: [seen, null] },
    ]);
    const filter = { _id: ledger.prefix, ...Object.fromEntries(tests) };
    return (
      (await this.#connection.run(({ ledgers }) => ledgers.deleteOne(filter))).deletedCount > 0
    );
  }

  /** Undefined if the condition fails. */
  async #update(
    prefix: string,
    condition: object,
    update: object,
    mayCreate = true,
  ): Promise<Ledger | undefined> {
    const row = await this.#connection.run(({ ledgers }) => {
      const attempt = (upsert: boolean): Promise<Row | null> =>
        ledgers.findOneAndUpdate({ _id: prefix, ...condition }, update, {
          upsert,
          returnDocument: 'after',
        });
      // The insert meets a ledger that fails the condition, or one that someone has just created.
      return attempt(mayCreate).catch((error) =>
        isDuplicateKey(error) ? attempt(false) : Promise.reject(error),
      );
    });
    return row ? orThrow(toLedger(row, prefix)) : undefined;
  }
}
