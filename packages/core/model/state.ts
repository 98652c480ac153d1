/**
 * What deliveries change about a message. The cache changes it first, and storage then gets a copy of
 * the whole. The type, the stored form, the cache's line and its Lua all follow from the table here.
 */
import * as z from 'zod/mini';
import { causeSchema } from '#contract';
import { FIRST_TRAIL, STAMP_LENGTH } from './trail.ts';
import { instant, natural, score, token } from './values.ts';

/** A script sees an integer as a number, and any other field as text. */
export type FieldKind = 'integer' | 'decimal' | 'word' | 'json';

interface Field<Value> {
  kind: FieldKind;
  schema: z.ZodMiniType<Value>;
  /** Also what a record holds that was stored before the field existed. */
  initial: Value;
}

const field = <Value>(
  kind: FieldKind,
  schema: z.ZodMiniType<Value>,
  initial: NoInfer<Value>,
): Field<Value> => ({ kind, schema, initial });

const counter = field('integer', natural, 0);
const time = field('integer', instant, 0);

const trail = z.string().check(z.regex(new RegExp(`^([\\w-]{${STAMP_LENGTH}})+$`)));
const death = z.object({ cause: causeSchema, reason: z.string() });
export type Death = z.output<typeof death>;

export const STATE_FIELDS = {
  /** Counts the steps that storage must hold: settles, new breakpoints, and last timeouts. */
  version: counter,
  /** The stamps of the latest steps: see trail.ts. */
  trail: field('word', trail, FIRST_TRAIL),
  /** The token of the latest delivery, or empty. */
  lease: field('word', token, ''),
  /** How that delivery was settled with its receipt, which lets a repeat be recognised. */
  settledAs: field('word', z.enum(['', 'ack', 'nack', 'remove']), ''),
  score: field('decimal', score, 0),
  /** A time in the past means unlocked, and FOREVER_MS parked. */
  lockedUntilMs: time,
  /** When it was first added, or last acked. */
  usedAtMs: time,
  /** Its last ack, where `usedAtMs` is not that, as after a redrive. 0 is never. */
  ackedAtMs: field('json', z.nullable(instant), null),
  nackedAtMs: time,
  /** That of the latest nack. */
  lastReason: field('json', z.string(), ''),
  /** When a scheduled message's current or next run is due. It waits for that if its lock ends then. */
  slotAtMs: time,
  /** The `key` of the schedule that this time is a slot of. Empty if a request named the time. */
  slotOf: field('json', token, ''),
  /**
   * `deferred`, `parked` or `retried`, if the latest delivery's worker asked for that. `given_up` while a
   * scheduled message whose last attempt timed out waits to be told its next slot.
   */
  putOff: field('json', token, ''),
  deferralReason: field('json', z.string(), ''),
  /** The score that a timeout replaced with 0. A worker's retry goes back to it. */
  scoreBeforeTimeout: field('json', z.nullable(score), null),
  /** When the first run was due that has been given up for a later slot, since the last ack. */
  failingSinceMs: time,
  /** Runs that ended with no ack, and gave way to a new one. */
  abandonedRuns: counter,
  /** Acks that would have removed the message, had an add not asked for another run. */
  finalAcks: counter,
  /** The `run_id` that the message had before it was restored. It holds until that run ends. */
  keptRunId: field('json', z.string(), ''),
  attempt: counter,
  /** Leases that have run out since the last settle. */
  timeouts: counter,
  acks: counter,
  nacks: counter,
  consecutiveAcks: counter,
  consecutiveNacks: counter,
  breakpoint: field('json', z.string(), ''),
  /** The `count` of the last reschedule that has been applied. */
  rescheduled: counter,
  /** Set while the message waits, parked, to be moved to the dead-letter log. */
  death: field('json', z.nullable(death), null),
};

/** A state may also hold the fields of a later release. Copy it whole, and they are kept. */
export type State = { [Name in keyof typeof STATE_FIELDS]: (typeof STATE_FIELDS)[Name]['initial'] };

const mapFields = (pick: (field: Field<unknown>) => unknown): object =>
  Object.fromEntries(Object.entries(STATE_FIELDS).map(([name, each]) => [name, pick(each)]));

export const INITIAL_STATE = mapFields(({ initial }) => initial) as Readonly<State>;

export const stateSchema = z.looseObject(
  mapFields(({ schema }) => schema) as z.core.$ZodShape,
) as z.ZodMiniType as z.ZodMiniType<State>;

export const lastAckAtMs = ({ ackedAtMs, acks, usedAtMs }: State): number =>
  ackedAtMs ?? (acks > 0 ? usedAtMs : 0);

/** The fields that a format has no fixed place for, without those that still have their initial value. */
export function fieldsBeyond(fixed: ReadonlySet<string>, state: State): [string, unknown][] {
  const fields: [string, unknown][] = [];
  for (const name in state) {
    const value = state[name as keyof State];
    if (!fixed.has(name) && value !== INITIAL_STATE[name as keyof State])
      fields.push([name, value]);
  }
  return fields;
}
