import type { Cause } from '#contract';

export interface MessageKey {
  queue: string;
  id: string;
}

/** One life of a message, from the add that created it to its removal. */
export interface Incarnation extends MessageKey {
  generation: string;
}

export interface Death {
  cause: Cause;
  reason: string;
}

/** What deliveries change. The cache changes it first, and storage then gets a copy of the whole. */
export interface State {
  /** Counts the steps that storage must hold: settles, new breakpoints, and last timeouts. */
  version: number;
  /** The stamps of the latest steps: see trail.ts. */
  trail: string;
  /** The token of the latest delivery, or empty. */
  lease: string;
  /** How that delivery was settled with its receipt, which lets a repeat be recognised. */
  settledAs: '' | 'ack' | 'nack' | 'remove';
  score: number;
  /** A time in the past means unlocked, and FOREVER_MS parked. */
  lockedUntilMs: number;
  /** When it was first added, or last acked. */
  usedAtMs: number;
  attempt: number;
  acks: number;
  nacks: number;
  consecutiveAcks: number;
  consecutiveNacks: number;
  breakpoint: string;
  /** The `count` of the last reschedule that has been applied. */
  rescheduled: number;
  /** Set while the message waits, parked, to be moved to the dead-letter log. */
  death: Death | null;
}

export interface Schedule {
  score: number;
  lockedUntilMs: number;
}

/** What the latest add with `reschedule` asked for. */
export interface Reschedule extends Schedule {
  /** How many such adds there have been. */
  count: number;
}

/** A message without its content. */
export interface MessageRecord extends Incarnation {
  /** Raised by every add, so that a removal can tell that one came in between. */
  revision: number;
  /** When it was last added. */
  addedAtMs: number;
  expiresAtMs: number | null;
  contentBytes: number;
  reschedule: Reschedule | null;
  state: State;
}

export const CONTENT_FIELDS = ['payload', 'string_payload', 'metadata', 'description'] as const;
export type ContentField = (typeof CONTENT_FIELDS)[number];

/** The fields that are set, each as JSON text, which every engine stores without interpreting. */
export type Content = Partial<Record<ContentField, string>>;

export interface StoredMessage extends MessageRecord {
  content: Content;
}

/**
 * A `removing` message waits for its deletion from storage, and a `dying` one for its move to the
 * dead-letter log. Neither is delivered.
 */
export type Phase = 'ready' | 'leased' | 'locked' | 'removing' | 'dying';

/** A message as the cache holds it. */
export interface Entry extends MessageRecord {
  phase: Phase;
  /** When the lease or lock ends, or when a task may take over the removal or move. 0 if ready. */
  dueAtMs: number;
}

export const TOKEN_LENGTH = 12;

/** Later than any time that a request can name. */
export const FOREVER_MS = 1e13 - 1;

/** Writes the fields that a request gives over those of `content`. */
export function toContent(
  given: Partial<Record<ContentField, unknown>>,
  content: Content = {},
): Content {
  for (const field of CONTENT_FIELDS) {
    if (given[field] !== undefined) content[field] = JSON.stringify(given[field]);
  }
  return content;
}

/** Unambiguous, because names hold no control characters. */
export function keyText({ queue, id }: MessageKey): string {
  return `${queue}\n${id}`;
}

/** One pull's messages share a lease token; the generation makes each receipt its own. */
export function receiptOf(record: MessageRecord): string {
  return record.state.lease + record.generation;
}

export function isExpired({ expiresAtMs }: MessageRecord, nowMs: number): boolean {
  return expiresAtMs !== null && expiresAtMs <= nowMs;
}

export function awaitsReschedule({ reschedule, state }: MessageRecord): boolean {
  return (reschedule?.count ?? 0) > state.rescheduled;
}

/**
 * The state once any lease has ended. Applying a reschedule takes no step, because whoever reads the
 * record can work it out again.
 */
export function rescheduledState(record: MessageRecord): State {
  const { reschedule, state } = record;
  if (!reschedule || !awaitsReschedule(record)) return state;
  const { count, ...schedule } = reschedule;
  const attempt = state.lockedUntilMs === FOREVER_MS ? 0 : state.attempt;
  return { ...state, ...schedule, attempt, rescheduled: count, death: null };
}

/** Redis's order for ties. JavaScript's own, by UTF-16 unit, puts emoji before U+E000 to U+FFFF. */
export function compareUtf8(first: string, second: string): number {
  let index = 0;
  while (index < first.length && first.charCodeAt(index) === second.charCodeAt(index)) index++;
  return (first.codePointAt(index) ?? -1) - (second.codePointAt(index) ?? -1);
}
