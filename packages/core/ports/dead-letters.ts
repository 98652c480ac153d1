/** Where dead-letter logs are kept. The terms of the Storage port hold here too. */
import type { Books, Ledger } from '../model/ledger.ts';
import type { Content, MessageRecord } from '../model/message.ts';
import type { UnreadableRecord } from './errors.ts';
import type { Found } from './storage.ts';

/** What one position of a log holds. */
export interface Slot {
  position: number;
  /** When the entry was written, or when it gave way to a tombstone. */
  atMs: number;
  /** The entry's size, which its tombstone keeps. 0 for a void: a position that was given up. */
  bytes: number;
  /** Absent in a tombstone or a void. Its state tells how it died. */
  record?: MessageRecord;
  /** In place of a record that is damaged or of a later format. */
  damage?: UnreadableRecord;
}

export interface SlotWithContent extends Slot {
  content: Content;
}

export interface Slots {
  /** Writes each slot whose position is empty, and tells which those were. */
  fill(prefix: string, slots: SlotWithContent[]): Promise<boolean[]>;

  read(prefix: string, positions: number[]): Promise<(Slot | undefined)[]>;

  /** Undefined where there is no entry. */
  readContents(prefix: string, positions: number[]): Promise<Found<Content>[]>;

  /** Turns the entries at these positions into tombstones. Fills no empty position. */
  erase(prefix: string, positions: number[], atMs: number): Promise<void>;

  /** Empties the positions past `after`, up to `through`. May empty earlier ones too. */
  delete(prefix: string, after: number, through: number): Promise<void>;
}

export interface Reservation {
  positions: number;
  bytes: number;
  /** Entries that a full log turned away. */
  refused: number;
  atMs: number;
  /** Nothing happens if `reservedBytes` is already higher. Never negative. */
  ifReservedAtMost: number;
}

/** Holds the saved reader positions, in one record with the floor that they guard. */
export interface Ledgers {
  /** A new ledger if the prefix has none. */
  read(prefix: string): Promise<Ledger>;

  /** Adds to the writers' counters. Returns the ledger after that, or undefined. */
  reserve(prefix: string, reservation: Reservation): Promise<Ledger | undefined>;

  /** Replaces the books and raises the version, if that is still `version`. */
  swap(prefix: string, version: number, books: Books): Promise<boolean>;
}
