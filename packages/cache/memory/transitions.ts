/** What can happen to one entry. Mirrors the Lua; a property test holds the two together. */
import {
  type Entry,
  type MessageRecord,
  REMOVAL_GRACE_MS,
  receiptOf,
  type Settle,
  STAMP_LENGTH,
  type State,
  stampOf,
  TRAIL_STEPS,
} from '#core';

export const isLeasedWith = (entry: Entry, receipt: string): boolean =>
  entry.phase === 'leased' && receiptOf(entry) === receipt;

export const settledAs = ({ remove, outcome }: Settle): State['settledAs'] =>
  remove ? 'remove' : outcome;

export function requeued(record: MessageRecord, nowMs: number): Entry {
  const { queue, id, generation, revision, addedAtMs, expiresAtMs, contentBytes, state } = record;
  const isLocked = state.lockedUntilMs > nowMs;
  return {
    queue,
    id,
    generation,
    revision,
    addedAtMs,
    expiresAtMs,
    contentBytes,
    state,
    phase: isLocked ? 'locked' : 'ready',
    dueAtMs: isLocked ? state.lockedUntilMs : 0,
  };
}

export function readied(entry: Entry, changes: Partial<State>): Entry {
  return { ...entry, state: { ...entry.state, ...changes }, phase: 'ready', dueAtMs: 0 };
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

export function settled(entry: Entry, settle: Settle, stamp: string, nowMs: number): Entry {
  const { acks, nacks, consecutiveAcks, consecutiveNacks, breakpoint } = entry.state;
  const counters =
    settle.outcome === 'ack'
      ? { acks: acks + 1, consecutiveAcks: consecutiveAcks + 1, consecutiveNacks: 0, attempt: 0 }
      : { nacks: nacks + 1, consecutiveNacks: consecutiveNacks + 1, consecutiveAcks: 0 };
  const state: State = {
    ...stepped(entry.state, stamp),
    ...counters,
    settledAs: settle.receipt === null ? '' : settledAs(settle),
    lockedUntilMs: settle.lockMs && nowMs + settle.lockMs,
    score: settle.score ?? nowMs + settle.lockMs,
    breakpoint: settle.breakpoint ?? breakpoint,
  };
  return (settle.remove ? condemned : requeued)({ ...entry, state }, nowMs);
}
