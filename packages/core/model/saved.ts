/** A message as an export gives it, and as a restore makes it again. Fields at their initial value are left out. */
import { canonicalSchedule, cutToBytes, LIMITS, type SavedMessage } from '#contract';
import { clampScore } from './defaults.ts';
import { UnreadableRecord } from './errors.ts';
import {
  CONTENT_FIELDS,
  type Content,
  type Extras,
  keyText,
  type MessageRecord,
  toContent,
} from './message.ts';
import { parseContent, runIdOf } from './reply.ts';
import { planOf } from './schedule.ts';
import { INITIAL_STATE, lastAckAtMs, type State } from './state.ts';
import { FOREVER_MS } from './values.ts';

const unlessZero = <T>(value: T): NonNullable<T> | undefined => value || undefined;

/** A time or a count that was imported at the limit may since have grown past it. */
const capped = (value: number | null): number | undefined =>
  unlessZero(Math.min(value ?? 0, LIMITS.storedInteger));

export function toSaved(record: MessageRecord, content: Content): SavedMessage | UnreadableRecord {
  const { queue, id, state, extras } = record;
  const parsed = parseContent(content);
  if (!parsed) return new UnreadableRecord('its content is not JSON', { queue, id });
  const given = CONTENT_FIELDS.filter((name) => content[name] !== undefined);
  const isParked = state.lockedUntilMs === FOREVER_MS;
  const why = state.putOff === 'parked' ? 'requested' : 'max_attempts';
  return {
    queue,
    id,
    ...Object.fromEntries(given.map((name) => [name, parsed[name]])),
    score: state.score,
    breakpoint: unlessZero(state.breakpoint),
    diagnostics: {
      acks: capped(state.acks),
      nacks: capped(state.nacks),
      consecutive_acks: capped(state.consecutiveAcks),
      consecutive_nacks: capped(state.consecutiveNacks),
    },
    attempt: capped(state.attempt),
    timeouts: capped(state.timeouts),
    run_id: runIdOf(record),
    locked_until_ms: isParked ? undefined : capped(state.lockedUntilMs),
    parked: isParked && !state.death ? why : undefined,
    dying: unlessZero(state.death),
    schedule: extras?.schedule?.given,
    slot_at_ms: capped(state.slotAtMs),
    is_on_schedule: unlessZero(state.slotOf === extras?.schedule?.key),
    created_at_ms: record.createdAtMs,
    added_at_ms: record.addedAtMs,
    used_at_ms: state.usedAtMs,
    expires_at_ms: capped(record.expiresAtMs),
    last_ack_at_ms: unlessZero(lastAckAtMs(state)),
    last_nack_at_ms: unlessZero(state.nackedAtMs),
    last_reason: unlessZero(state.lastReason),
    deferral_reason: state.putOff === 'deferred' ? state.deferralReason : undefined,
    is_retry: unlessZero(state.putOff === 'retried'),
    score_before_timeout: state.scoreBeforeTimeout ?? undefined,
    failing_since_ms: capped(state.failingSinceMs),
    abandoned_runs: capped(state.abandonedRuns),
    final_acks: capped(state.finalAcks),
  };
}

export interface Remade
  extends Pick<MessageRecord, 'queue' | 'id' | 'createdAtMs' | 'addedAtMs' | 'expiresAtMs'> {
  content: Content;
  extras?: Extras;
  state: State;
}

function putOffIn({ parked, deferral_reason, is_retry }: SavedMessage): string {
  if (parked === 'requested') return 'parked';
  return deferral_reason !== undefined ? 'deferred' : is_retry ? 'retried' : '';
}

/** It is given no generation: one that has been deleted must never come back. */
export function fromSaved(saved: SavedMessage, nowMs: number): Remade {
  const {
    queue,
    id,
    diagnostics = {},
    parked,
    dying,
    added_at_ms,
    used_at_ms = added_at_ms,
  } = saved;
  const given = saved.schedule && canonicalSchedule(saved.schedule);
  const schedule = given && planOf(given, keyText(saved), nowMs);
  const state: State = {
    ...INITIAL_STATE,
    score: clampScore(saved.score),
    breakpoint: saved.breakpoint ?? '',
    acks: diagnostics.acks ?? 0,
    nacks: diagnostics.nacks ?? 0,
    consecutiveAcks: diagnostics.consecutive_acks ?? 0,
    consecutiveNacks: diagnostics.consecutive_nacks ?? 0,
    attempt: saved.attempt ?? 0,
    timeouts: saved.timeouts ?? 0,
    keptRunId: saved.run_id ?? '',
    lockedUntilMs: parked || dying ? FOREVER_MS : (saved.locked_until_ms ?? 0),
    putOff: putOffIn(saved),
    deferralReason: cutToBytes(saved.deferral_reason ?? '', LIMITS.lastReasonBytes),
    scoreBeforeTimeout:
      saved.score_before_timeout === undefined ? null : clampScore(saved.score_before_timeout),
    failingSinceMs: saved.failing_since_ms ?? 0,
    abandonedRuns: saved.abandoned_runs ?? 0,
    finalAcks: saved.final_acks ?? 0,
    death: dying ?? null,
    slotAtMs: saved.slot_at_ms ?? 0,
    slotOf: schedule && saved.is_on_schedule ? schedule.key : '',
    usedAtMs: used_at_ms,
    nackedAtMs: saved.last_nack_at_ms ?? 0,
    lastReason: cutToBytes(saved.last_reason ?? '', LIMITS.lastReasonBytes),
  };
  const ackedAtMs = saved.last_ack_at_ms ?? 0;
  if (lastAckAtMs(state) !== ackedAtMs) state.ackedAtMs = ackedAtMs;
  return {
    queue,
    id,
    createdAtMs: saved.created_at_ms,
    addedAtMs: added_at_ms,
    expiresAtMs: saved.expires_at_ms || null,
    content: toContent(saved),
    extras: schedule ? { schedule } : undefined,
    state,
  };
}
