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

type Texts<Count, List extends string[] = []> = List['length'] extends Count
  ? List
  : Texts<Count, [...List, string]>;

export function decodeEntry(queue: string, id: string, encoded: string): Entry {
  const fields = encoded.split('\t') as Texts<25>;
  return {
    queue,
    id,
    generation: fields[0],
    revision: Number(fields[1]),
    addedAtMs: Number(fields[2]),
    expiresAtMs: Number(fields[3]) || null,
    contentBytes: Number(fields[4]),
    reschedule: decodeReschedule(fields[21]),
    state: {
      version: Number(fields[5]),
      trail: fields[6],
      lease: fields[7],
      settledAs: fields[8] as State['settledAs'],
      score: Number(fields[9]),
      lockedUntilMs: Number(fields[10]),
      attempt: Number(fields[11]),
      acks: Number(fields[12]),
      nacks: Number(fields[13]),
      consecutiveAcks: Number(fields[14]),
      consecutiveNacks: Number(fields[15]),
      usedAtMs: Number(fields[20]),
      rescheduled: Number(fields[22]),
      death: decodeDeath(fields[23]),
      breakpoint: fields[24] === '""' ? '' : JSON.parse(fields[24]),
    },
    phase: fields[16] as Phase,
    dueAtMs: Number(fields[17]),
  };
}

/** Lines that start with the id. */
export function decodeEntries(queue: string, lines: string[]): Entry[] {
  return lines.map((withId) => {
    const end = withId.indexOf('\t');
    return decodeEntry(queue, withId.slice(0, end), withId.slice(end + 1));
  });
}
