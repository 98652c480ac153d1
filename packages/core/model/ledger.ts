/** The one record that describes a prefix's dead-letter log, and what can be read off it. */
import type { Configuration } from '#contract';

export interface Reader {
  name: string;
  position: number;
  /** Its position, and any tombstones that it was seen to be followed by. */
  passed: number;
  /** Empty once closed or taken over. */
  token: string;
  /** As it was last opened. */
  cleans: boolean;
  leaseMs: number;
  /** When it last opened or committed. */
  seenAtMs: number;
}

/** The part of a ledger that changes only as a whole, by compare-and-set. */
export interface Books {
  readers: Reader[];
  /** Positions up to here are out of the log. It is raised before they are deleted. */
  floor: number;
  /** Positions up to here have been deleted. */
  swept: number;
  /** The oldest segment begins after this position. */
  segmentStart: number;
  /** A segment ends here early, as the cleaning reader closed at the end of the log. */
  sealed: number;
  /** Positions up to here are known to be written or void. */
  checked: number;
  lastVoid: number;
  /** The sizes, as written, of the checked positions. */
  foundBytes: number;
  /** Reserved, and never written. */
  lostBytes: number;
  /** Positions that hold no entry any more, or never did, and the sizes of those that did. */
  goneEntries: number;
  goneBytes: number;
  /** Counted as gone, but perhaps without their tombstones yet. */
  erasing: number[];
  /** How often `erasing` has been filled. */
  erasures: number;
  cleanedSegments: number;
  cleanedEvents: number;
  droppedEvents: number;
  expiredEvents: number;
}

export interface Ledger {
  prefix: string;
  /** These four belong to writers, who only add to them, and so never contend. */
  tail: number;
  reservedBytes: number;
  refused: number;
  appendedAtMs: number;
  /** Of the books. */
  version: number;
  books: Books;
}

const NEW_BOOKS: Books = {
  readers: [],
  floor: 0,
  swept: 0,
  segmentStart: 0,
  sealed: 0,
  checked: 0,
  lastVoid: 0,
  foundBytes: 0,
  lostBytes: 0,
  goneEntries: 0,
  goneBytes: 0,
  erasing: [],
  erasures: 0,
  cleanedSegments: 0,
  cleanedEvents: 0,
  droppedEvents: 0,
  expiredEvents: 0,
};

export function newLedger(prefix: string): Ledger {
  const writers = { tail: 0, reservedBytes: 0, refused: 0, appendedAtMs: 0 };
  return { prefix, ...writers, version: 0, books: NEW_BOOKS };
}

export const storedEntries = ({ tail, books }: Ledger): number => tail - books.goneEntries;

export const storedBytes = ({ reservedBytes, books }: Ledger): number =>
  reservedBytes - books.lostBytes - books.goneBytes;

export interface LogRules {
  segmentEntries: number;
  maxBytes: number;
  retainMs: number;
  whenFull: NonNullable<Configuration['dlq_full_policy']>;
}

export function logRulesOf(values: Configuration): LogRules {
  return {
    segmentEntries: values.dlq_segment_entries || 1000,
    maxBytes: values.dlq_max_bytes || 2 ** 30,
    retainMs: values.dlq_retain_ms || Infinity,
    whenFull: values.dlq_full_policy ?? 'hold',
  };
}

/** The end of the last complete segment that `position` has passed. */
export function boundaryAt(
  { segmentStart, sealed }: Books,
  position: number,
  size: number,
): number {
  const full = position - (Math.max(0, position - segmentStart) % size);
  return sealed <= position ? Math.max(full, sealed) : full;
}

/** How many segments, complete or not, lie between the start of the log and `position`. */
export function segmentsThrough(books: Books, position: number, size: number): number {
  return Math.max(0, Math.ceil((position - boundaryAt(books, books.floor, size)) / size));
}
