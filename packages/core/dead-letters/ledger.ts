/** What can be read off a log's ledger. */
import { type Configuration, withDefaults } from '#contract';
import type { Ledger, LogState } from '../ports/log-storage.ts';

export const storedEntries = ({ tail, state }: Ledger): number => tail - state.goneEntries;

export const storedBytes = ({ reservedBytes, state }: Ledger): number =>
  reservedBytes - state.lostBytes - state.goneBytes;

export interface LogRules {
  segmentEntries: number;
  maxBytes: number;
  retainMs: number;
  whenFull: NonNullable<Configuration['dlq_full_policy']>;
}

export function logRulesOf(configuration: Configuration): LogRules {
  const values = withDefaults(configuration);
  return {
    segmentEntries: values.dlq_segment_entries,
    maxBytes: values.dlq_max_bytes,
    retainMs: values.dlq_retain_ms || Infinity,
    whenFull: values.dlq_full_policy,
  };
}

/** The end of the last complete segment that `position` has passed. */
export function boundaryAt(
  { segmentStart, sealed }: LogState,
  position: number,
  size: number,
): number {
  const full = position - (Math.max(0, position - segmentStart) % size);
  return sealed <= position ? Math.max(full, sealed) : full;
}

/** How many segments, complete or not, lie between the start of the log and `position`. */
export function segmentsThrough(state: LogState, position: number, size: number): number {
  return Math.max(0, Math.ceil((position - boundaryAt(state, state.floor, size)) / size));
}
