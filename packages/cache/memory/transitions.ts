/** What can happen to one entry. Mirrors the Lua; a property test holds the two together. */
import type { Configuration } from '#contract';
import {
  awaitsReschedule,
  DEFAULT_BACKOFF_MAX_MS,
  type Death,
  type Entry,
  FOREVER_MS,
  isExpired,
  type MessageRecord,
  REMOVAL_GRACE_MS,
  receiptOf,
  rescheduledState,
  type Settle,
  STAMP_LENGTH,
  type State,
  stampOf,
  TIMEOUT_REASON,
  TRAIL_STEPS,
} from '#core';

/** The time of a step, and the settings that bind its queue. */
export interface Moment {
  nowMs: number;
  settings: Configuration;
}

export const isLeasedWith = (entry: Entry, receipt: string): boolean =>
  entry.phase === 'leased' && receiptOf(entry) === receipt;

export const settledAs = ({ remove, outcome }: Settle): State['settledAs'] =>
  remove ? 'remove' : outcome;

export function lockTypeOf({ state }: Entry): string {
  if (state.consecutiveNacks > 0) return 'lock_nack';
  return state.consecutiveAcks > 0 ? 'lock_ack' : 'delay';
}

/** Every way back into the queue leads through here, so that none can forget a reschedule. */
export function requeued(record: MessageRecord, nowMs: number): Entry {
  const { queue, id, generation, revision, addedAtMs, expiresAtMs, contentBytes, reschedule } =
    record;
  const state = rescheduledState(record);
  const entry = {
    queue,
    id,
    generation,
    revision,
    addedAtMs,
    expiresAtMs,
    contentBytes,
    reschedule,
    state,
  };
  if (state.death) return { ...entry, phase: 'dying', dueAtMs: nowMs };
  return state.lockedUntilMs > nowMs
    ? { ...entry, phase: 'locked', dueAtMs: state.lockedUntilMs }
    : { ...entry, phase: 'ready', dueAtMs: 0 };
}

export function released(entry: Entry, nowMs: number): Entry {
  return requeued({ ...entry, state: { ...entry.state, attempt: entry.state.attempt - 1 } }, nowMs);
}

export function condemned(entry: Entry, nowMs: number): Entry {
  return { ...entry, phase: 'removing', dueAtMs: nowMs + REMOVAL_GRACE_MS };
}

/** Calls off a removal, giving back the lease that its mark interrupted, if any. */
export function reprieved(entry: Entry, leasedUntilMs: number | undefined, nowMs: number): Entry {
  return leasedUntilMs === undefined
    ? requeued(entry, nowMs)
    : { ...entry, phase: 'leased', dueAtMs: leasedUntilMs };
}

export function leased(entry: Entry, lease: string, dueAtMs: number): Entry {
  const state: State = { ...entry.state, lease, settledAs: '', attempt: entry.state.attempt + 1 };
  return { ...entry, state, phase: 'leased', dueAtMs };
}

export function stepped(state: State, stamp: string): State {
  if (stampOf(state) === stamp) return state;
  const trail = (stamp + state.trail).slice(0, STAMP_LENGTH * TRAIL_STEPS);
  return { ...state, version: state.version + 1, trail };
}

function killed(entry: Entry, death: Death, nowMs: number): Entry {
  const state = { ...entry.state, lockedUntilMs: FOREVER_MS, death };
  return { ...entry, state, phase: 'dying', dueAtMs: nowMs + REMOVAL_GRACE_MS };
}

const isLastAttempt = ({ state }: Entry, { max_attempts }: Configuration): boolean =>
  max_attempts > 0 && state.attempt >= max_attempts;

function givenUp(entry: Entry, reason: string, { settings, nowMs }: Moment): Entry {
  return settings.on_max_attempts === 'park'
    ? requeued({ ...entry, state: { ...entry.state, lockedUntilMs: FOREVER_MS } }, nowMs)
    : killed(entry, { cause: 'max_attempts', reason }, nowMs);
}

export function timedOut(entry: Entry, stamp: string, moment: Moment): Entry {
  const next = { ...entry, state: { ...entry.state, score: 0 } };
  const isSpared = isExpired(entry, moment.nowMs) || awaitsReschedule(entry);
  if (isSpared || !isLastAttempt(entry, moment.settings)) return requeued(next, moment.nowMs);
  return givenUp({ ...next, state: stepped(next.state, stamp) }, TIMEOUT_REASON, moment);
}

function defaultLockMs(
  { state }: Entry,
  { outcome, jitter }: Settle,
  settings: Configuration,
): number {
  if (outcome === 'ack') return settings.interval_ms;
  const backoffMs = settings.backoff_ms && settings.backoff_ms * 2 ** (state.attempt - 1);
  return Math.ceil(Math.min(backoffMs, settings.backoff_max_ms || DEFAULT_BACKOFF_MAX_MS) * jitter);
}

export function settled(entry: Entry, settle: Settle, stamp: string, moment: Moment): Entry {
  const { nowMs, settings } = moment;
  const lockMs = settle.lockMs || defaultLockMs(entry, settle, settings);
  const { acks, nacks, consecutiveAcks, consecutiveNacks, breakpoint } = entry.state;
  const counters =
    settle.outcome === 'ack'
      ? {
          acks: acks + 1,
          consecutiveAcks: consecutiveAcks + 1,
          consecutiveNacks: 0,
          attempt: 0,
          usedAtMs: nowMs,
        }
      : { nacks: nacks + 1, consecutiveNacks: consecutiveNacks + 1, consecutiveAcks: 0 };
  const state: State = {
    ...stepped(entry.state, stamp),
    ...counters,
    settledAs: settle.receipt === null ? '' : settledAs(settle),
    lockedUntilMs: lockMs && nowMs + lockMs,
    score: lockMs ? (settle.scoreIfLocked ?? nowMs + lockMs) : settle.scoreIfReady,
    breakpoint: settle.breakpoint ?? breakpoint,
  };
  const next = requeued({ ...entry, state }, nowMs);
  if (awaitsReschedule(entry)) return next;
  if (settle.remove) return condemned(next, nowMs);
  if (settle.deadLetter) return killed(next, { cause: 'requested', reason: settle.reason }, nowMs);
  const isLast = settle.outcome === 'nack' && isLastAttempt(entry, settings);
  return isLast ? givenUp(next, settle.reason, moment) : next;
}
