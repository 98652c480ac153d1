/** The lines that scripts read and write: see lua/lib/call.lua and lua/lib/entry.lua. */
import { PREFIX_ONLY, SETTING_NAMES } from '#contract';
import type {
  Death,
  Entry,
  MessageRecord,
  Phase,
  Reschedule,
  Settings,
  Settle,
  SettleEffects,
  State,
} from '#core';

export const line = (...fields: (string | number)[]): string => fields.join('\t');

/** JSON keeps tabs and newlines out of users' text, and carries lone surrogates through UTF-8. */
export const optionalText = (text: string | null): string =>
  text === null ? '' : text === '' ? '""' : JSON.stringify(text);

/** A true receipt passes unchanged. Anything else only has to stay in its field, and not match. */
export const receiptText = (receipt: string | null): string =>
  receipt === null ? '' : receipt.replace(/[^\w-]/g, '?') || '?';

export const CACHED_SETTINGS = SETTING_NAMES.filter((name) => !PREFIX_ONLY.includes(name));

export function encodeSettings({ level, version, values }: Settings): string {
  return line(level, version, ...CACHED_SETTINGS.map((name) => String(values[name] || '')));
}

export const encodeEffects = ({ outcome, label, queueLockMs }: SettleEffects): string =>
  line(outcome, label, queueLockMs);

export function encodeSettle(settle: Settle): string {
  return line(
    encodeEffects(settle),
    receiptText(settle.receipt),
    Number(settle.remove),
    Number(settle.deadLetter),
    optionalText(settle.reason),
    settle.lockMs,
    settle.jitter,
    settle.scoreIfLocked ?? '',
    settle.scoreIfReady,
    optionalText(settle.breakpoint),
  );
}

function decodeReschedule(text: string): Reschedule | null {
  if (text === '') return null;
  const [count, score, lockedUntilMs] = text.split(' ').map(Number) as [number, number, number];
  return { count, score, lockedUntilMs };
}

function decodeDeath(text: string): Death | null {
  if (text === '') return null;
  const [cause, reason] = JSON.parse(text);
  return { cause, reason };
}

/** As a ready entry; the script decides by its own clock whether it is locked. */
export function encodeRecord(record: MessageRecord): string {
  const { state, reschedule } = record;
  return line(
    record.generation,
    record.revision,
    record.addedAtMs,
    record.expiresAtMs ?? 0,
    record.contentBytes,
    state.version,
    state.trail,
    state.lease,
    state.settledAs,
    state.score,
    state.lockedUntilMs,
    state.attempt,
    state.acks,
    state.nacks,
    state.consecutiveAcks,
    state.consecutiveNacks,
    'ready',
    0, // due_at
    0, // outlived
    0, // leased_until
    state.usedAtMs,
    reschedule ? `${reschedule.count} ${reschedule.score} ${reschedule.lockedUntilMs}` : '',
    state.rescheduled,
    state.death ? JSON.stringify([state.death.cause, state.death.reason]) : '',
    optionalText(state.breakpoint),
  );
}

/** The lines of what `reply_of` in call.lua writes. */
export const linesOf = (text = ''): string[] => (text === '' ? [] : text.split('\n'));

const ZERO = '0'.charCodeAt(0);

/** Reads a line's fields in order, without first cutting it up. */
class Fields {
  readonly #line: string;
  #at = 0;

  constructor(line: string) {
    this.#line = line;
  }

  text(): string {
    const start = this.#at;
    this.#at = this.#line.indexOf('\t', start) + 1 || this.#line.length + 1;
    return this.#line.slice(start, this.#at - 1);
  }

  natural(): number {
    let value = 0;
    for (
      let digit = this.#line.charCodeAt(this.#at++) - ZERO;
      digit >= 0;
      digit = this.#line.charCodeAt(this.#at++) - ZERO
    )
      value = value * 10 + digit;
    return value;
  }
}

export function decodeEntry(queue: string, id: string, encoded: string): Entry {
  const fields = new Fields(encoded);
  const entry: Entry = {
    queue,
    id,
    generation: fields.text(),
    revision: fields.natural(),
    addedAtMs: fields.natural(),
    expiresAtMs: fields.natural() || null,
    contentBytes: fields.natural(),
    reschedule: null,
    state: {
      version: fields.natural(),
      trail: fields.text(),
      lease: fields.text(),
      settledAs: fields.text() as State['settledAs'],
      score: Number(fields.text()),
      lockedUntilMs: fields.natural(),
      attempt: fields.natural(),
      acks: fields.natural(),
      nacks: fields.natural(),
      consecutiveAcks: fields.natural(),
      consecutiveNacks: fields.natural(),
      usedAtMs: 0,
      rescheduled: 0,
      death: null,
      breakpoint: '',
    },
    phase: fields.text() as Phase,
    dueAtMs: fields.natural(),
  };
  fields.natural(); // outlived
  fields.natural(); // leased_until
  entry.state.usedAtMs = fields.natural();
  entry.reschedule = decodeReschedule(fields.text());
  entry.state.rescheduled = fields.natural();
  entry.state.death = decodeDeath(fields.text());
  const breakpoint = fields.text();
  if (breakpoint !== '""') entry.state.breakpoint = JSON.parse(breakpoint);
  return entry;
}

/** Lines that start with the id. */
export function decodeEntries(queue: string, lines: string[]): Entry[] {
  return lines.map((withId) => {
    const end = withId.indexOf('\t');
    return decodeEntry(queue, withId.slice(0, end), withId.slice(end + 1));
  });
}
