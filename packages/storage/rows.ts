/** The stored form of messages and settings, which DynamoDB and MongoDB share. */
import * as z from 'zod/mini';
import { type Configuration, causeSchema, configurationSchema, LIMITS, UNSET } from '#contract';
import { compiled } from '#contract/compiled';
import {
  type Addition,
  CONTENT_FIELDS,
  type Content,
  type Ledger,
  type MessageRecord,
  orThrow,
  type Reschedule,
  type ScanPage,
  type Scope,
  type Settings,
  STAMP_LENGTH,
  type State,
  stampOf,
  UnreadableRecord,
} from '#core';

/** Stored as `v` in every record. */
export const FORMAT_VERSION = 1;

/** In `expires_at`. */
export const NEVER = 0;

/** A hung engine must become a 503 long before the gateway's own timeout. */
export const STORAGE_TIMEOUT_MS = 4000;

const READ_UNIT_BYTES = 4096;

/** A row without content, as DynamoDB would measure it. */
const TYPICAL_ROW_BYTES = 350;

/** What DynamoDB would charge for a scan, for engines that charge nothing. */
export const estimateReadUnits = (rows: number): number =>
  Math.max(1, (rows * TYPICAL_ROW_BYTES) / READ_UNIT_BYTES);

// Strict, because these values go on into Redis's scripts, where one bad record would fail a batch.
export const natural = z.int().check(z.gte(0));
export const instant = natural.check(z.lt(1e13));
const token = z.string().check(z.regex(/^[\w-]*$/));
export const name = z.string().check(z.regex(/^\P{Cc}+$/u));

const messageRow = z.object({
  queue: name,
  id: name,
  generation: token.check(z.minLength(1)),
  revision: natural,
  added_at: instant,
  expires_at: instant,
  state: z.string(),
  reschedules: z.optional(natural),
  schedule: z.optional(z.string()),
});

const score = z.number().check(z.gte(0), z.lte(LIMITS.maxScore));
const scheduleTuple = z.tuple([score, instant]);

const stateTuple = z.tuple([
  natural,
  z.string().check(z.regex(new RegExp(`^([\\w-]{${STAMP_LENGTH}})+$`))),
  token,
  z.enum(['', 'ack', 'nack', 'remove']),
  score,
  instant,
  natural,
  natural,
  natural,
  natural,
  natural,
  z.string(),
  natural,
  instant,
  z.optional(z.tuple([causeSchema, z.string()])),
]);

const settingsRow = z.extend(z.partial(configurationSchema), {
  level: z.enum(['queue', 'prefix']),
  name,
  version: natural,
});

const bookmarkRow = z.object({ place: z.string() });

export type Row = Record<string, unknown>;

/**
 * One JSON array, as it is only ever written whole: DynamoDB bills for field names, and cannot hold
 * every double. `stamp` stands beside it because conditions test it.
 */
export function stateColumns(state: State): { stamp: string; state: string } {
  const tuple: z.output<typeof stateTuple> = [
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
    state.breakpoint,
    state.rescheduled,
    state.usedAtMs,
  ];
  if (state.death) tuple.push([state.death.cause, state.death.reason]);
  return { stamp: stampOf(state), state: JSON.stringify(tuple) };
}

/** What only the add that creates a message writes. */
export function creationColumns({ queue, id, generation, state }: Omit<Addition, 'content'>): Row {
  return Object.assign({ v: FORMAT_VERSION, queue, id, generation }, stateColumns(state));
}

/** What every add writes, besides its content and counters. */
export function additionColumns({
  addedAtMs,
  expiresAtMs,
  schedule,
}: Omit<Addition, 'content'>): Row {
  return {
    added_at: addedAtMs,
    expires_at: expiresAtMs ?? NEVER,
    ...(schedule && { schedule: JSON.stringify([schedule.score, schedule.lockedUntilMs]) }),
  };
}

/** What an add raises by one. */
export function counterColumns({ schedule }: Addition): Record<string, number> {
  return { revision: 1, ...(schedule && { reschedules: 1 }) };
}

export function settingsColumns({ level, name }: Scope, edits: Partial<Configuration>): Row {
  return { v: FORMAT_VERSION, level, name, ...edits };
}

export const bookmarkColumns = (place: string): Row => ({ v: FORMAT_VERSION, place });

export function contentBytes(content: Content): number {
  return CONTENT_FIELDS.reduce((sum, field) => sum + Buffer.byteLength(content[field] ?? ''), 0);
}

export function createdRecord(addition: Addition): MessageRecord {
  const { queue, id, generation, addedAtMs, expiresAtMs, content, schedule, state } = addition;
  const reschedule = schedule ? { ...schedule, count: 1 } : null;
  return {
    queue,
    id,
    generation,
    revision: 1,
    addedAtMs,
    expiresAtMs,
    contentBytes: contentBytes(content),
    reschedule,
    state,
  };
}

export function unreadable(row: Row, location: string, reason: string): UnreadableRecord {
  const text = (value: unknown): string | undefined =>
    typeof value === 'string' ? value : undefined;
  return new UnreadableRecord(reason, { location, queue: text(row.queue), id: text(row.id) });
}

export function parseRow<T>(
  schema: z.ZodMiniType<T>,
  row: Row,
  location: string,
): T | UnreadableRecord {
  if (row.v !== FORMAT_VERSION) {
    return unreadable(row, location, `its format version is not ${FORMAT_VERSION}`);
  }
  const { data, error } = compiled(schema).safeParse(row);
  return data ?? unreadable(row, location, `${error?.issues[0]?.path.join('.')} is damaged`);
}

function parseState(text: string): State | undefined {
  try {
    const [
      version,
      trail,
      lease,
      settledAs,
      score,
      lockedUntilMs,
      attempt,
      acks,
      nacks,
      consecutiveAcks,
      consecutiveNacks,
      breakpoint,
      rescheduled,
      usedAtMs,
      died,
    ] = compiled(stateTuple).parse(JSON.parse(text));
    const death = died ? { cause: died[0], reason: died[1] } : null;
    return {
      version,
      trail,
      lease,
      settledAs,
      score,
      lockedUntilMs,
      attempt,
      acks,
      nacks,
      consecutiveAcks,
      consecutiveNacks,
      breakpoint,
      usedAtMs,
      rescheduled,
      death,
    };
  } catch {
    return undefined;
  }
}

function parseReschedule(count: number, text = ''): Reschedule | undefined {
  try {
    const [score, lockedUntilMs] = scheduleTuple.parse(JSON.parse(text));
    return { score, lockedUntilMs, count };
  } catch {
    return undefined;
  }
}

export function toRecord(
  row: Row,
  location: string,
  bytes: number,
): MessageRecord | UnreadableRecord {
  const parsed = parseRow(messageRow, row, location);
  if (parsed instanceof UnreadableRecord) return parsed;
  const state = parseState(parsed.state);
  if (!state) return unreadable(row, location, 'state is damaged');
  const reschedule = parsed.reschedules
    ? parseReschedule(parsed.reschedules, parsed.schedule)
    : null;
  if (reschedule === undefined) return unreadable(row, location, 'schedule is damaged');
  return {
    queue: parsed.queue,
    id: parsed.id,
    generation: parsed.generation,
    revision: parsed.revision,
    addedAtMs: parsed.added_at,
    expiresAtMs: parsed.expires_at === NEVER ? null : parsed.expires_at,
    contentBytes: bytes,
    reschedule,
    state,
  };
}

export function toSettings(row: Row, location: string): Settings | UnreadableRecord {
  const parsed = parseRow(settingsRow, row, location);
  if (parsed instanceof UnreadableRecord) return parsed;
  const { level, name, version, ...values } = parsed;
  return { level, name, version, values: { ...UNSET, ...values } };
}

export const toPlace = (row: Row, location: string): string =>
  orThrow(parseRow(bookmarkRow, row, location)).place;

export type Finding = MessageRecord | Settings | Ledger | UnreadableRecord;

/** Sorts what a scan met into the lists of its page. */
export function sortFindings(findings: Finding[]): Omit<ScanPage, 'cursor' | 'readUnits'> {
  return {
    records: findings.filter((finding) => 'generation' in finding),
    settings: findings.filter((finding) => 'values' in finding),
    logs: findings.filter((finding) => 'books' in finding).map(({ prefix }) => prefix),
    unreadable: findings.filter((finding) => finding instanceof UnreadableRecord),
  };
}
