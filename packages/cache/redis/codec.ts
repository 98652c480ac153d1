/** The lines that scripts read and write: see lua/lib/call.lua and lua/lib/entry.lua. */
import { PREFIX_ONLY, SETTING_NAMES } from '#contract';
import type {
  Death,
  Entry,
  MessageKey,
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
  text === null ? '' : JSON.stringify(text);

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
    JSON.stringify(state.breakpoint),
  );
}

export function decodeEntry({ queue, id }: MessageKey, encoded: string): Entry {
  const fields = encoded.split('\t');
  let position = 0;
  const text = (): string => fields[position++] as string;
  const number = (): number => Number(text());
  return {
    queue,
    id,
    generation: text(),
    revision: number(),
    addedAtMs: number(),
    expiresAtMs: number() || null,
    contentBytes: number(),
    reschedule: decodeReschedule(fields.at(-4) as string),
    state: {
      version: number(),
      trail: text(),
      lease: text(),
      settledAs: text() as State['settledAs'],
      score: number(),
      lockedUntilMs: number(),
      attempt: number(),
      acks: number(),
      nacks: number(),
      consecutiveAcks: number(),
      consecutiveNacks: number(),
      usedAtMs: Number(fields.at(-5)),
      rescheduled: Number(fields.at(-3)),
      death: decodeDeath(fields.at(-2) as string),
      breakpoint: JSON.parse(fields.at(-1) as string),
    },
    phase: text() as Phase,
    dueAtMs: number(),
  };
}

/** Lines that start with the id. */
export function decodeEntries(queue: string, lines: string[]): Entry[] {
  return lines.map((withId) => {
    const end = withId.indexOf('\t');
    return decodeEntry({ queue, id: withId.slice(0, end) }, withId.slice(end + 1));
  });
}
