/** Where dead-letter logs are kept. The terms of the Storage port hold here too. */
import * as z from 'zod/mini';
import type { Found, UnreadableRecord } from '../model/errors.ts';
import type { Content, MessageRecord } from '../model/message.ts';
import { instant, name, natural } from '../model/values.ts';

const reader = z.looseObject({
  name,
  position: natural,
  /** Its position, and any tombstones that it was seen to be followed by. */
  passed: natural,
  /** Empty once closed or taken over. */
  token: z.string(),
  /** As it was last opened. */
  cleans: z.boolean(),
  leaseMs: natural,
  /** When it last opened or committed. */
  seenAtMs: instant,
});

const fromZero = z._default(natural, 0);

/** The part of a ledger that changes only as a whole, by compare-and-set. A later release's fields pass through. */
export const logStateSchema = z.looseObject({
  readers: z._default(z.array(reader), []),
  /** Positions up to here are out of the log. It is raised before they are deleted. */
  floor: fromZero,
  /** Positions up to here have been deleted. */
  swept: fromZero,
  /** The oldest segment begins after this position. */
  segmentStart: fromZero,
  /** A segment ends here early, as the cleaning reader closed at the end of the log. */
  sealed: fromZero,
  /** Positions up to here are known to be written or void. */
  checked: fromZero,
  lastVoid: fromZero,
  /** The sizes, as written, of the checked positions. */
  foundBytes: fromZero,
  /** Reserved, and never written. */
  lostBytes: fromZero,
  /** Positions that hold no entry any more, or never did, and the sizes of those that did. */
  goneEntries: fromZero,
  goneBytes: fromZero,
  /** Counted as gone, but perhaps without their tombstones yet. */
  erasing: z._default(z.array(natural), []),
  /** How often `erasing` has been filled. */
  erasures: fromZero,
  cleanedSegments: fromZero,
  cleanedEvents: fromZero,
  droppedEvents: fromZero,
  expiredEvents: fromZero,
});

type Known<Loose extends z.ZodMiniObject> = z.output<
  z.ZodMiniObject<Loose['shape'], z.core.$strict>
>;
export type Reader = Known<typeof reader>;
export type LogState = Omit<Known<typeof logStateSchema>, 'readers'> & { readers: Reader[] };

/** The one record that describes a prefix's log. */
export interface Ledger {
  prefix: string;
  /** These four belong to writers, who only add to them, and so never contend. */
  tail: number;
  reservedBytes: number;
  refused: number;
  appendedAtMs: number;
  /** Of the state. */
  version: number;
  state: LogState;
}

export function newLedger(prefix: string): Ledger {
  const writers = { tail: 0, reservedBytes: 0, refused: 0, appendedAtMs: 0 };
  return { prefix, ...writers, version: 0, state: logStateSchema.parse({}) };
}

/** It holds nothing and has no reader, so it needs no upkeep until it is used again. */
export const isDormant = ({ tail, state }: Ledger): boolean =>
  state.swept === tail && state.readers.length === 0;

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

  /** Replaces the state and raises the version, if that is still `version`. */
  swap(prefix: string, version: number, state: LogState): Promise<boolean>;

  /** Deletes the ledger, unless its state or its writers' counters have changed. */
  forget(ledger: Ledger): Promise<boolean>;
}
