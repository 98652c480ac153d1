/**
 * The stored form of a remembered id. It takes its message's place in one write, so that no add can
 * come between the two. To the first release it is a long-expired message, which that deletes.
 */
import {
  type Deletion,
  type Found,
  INITIAL_STATE,
  type Memory,
  type MessageRecord,
  readable,
} from '#core';
import { ENTRY_COLUMNS } from './log-rows.ts';
import { FORMAT_VERSION, type Row, stateColumns } from './rows.ts';

const LONG_EXPIRED = 1;

/** Not its message's, so that no late write to that can land on it. */
const generationOf = ({ atMs }: Memory): string => `r${atMs.toString(36)}`;

export function memoryColumns(memory: Memory): Row {
  const { stamp, state } = stateColumns(INITIAL_STATE);
  return {
    ...{ generation: generationOf(memory), stamp, state },
    added_at: memory.atMs,
    expires_at: LONG_EXPIRED,
    remembered_until: memory.untilMs,
    ...(memory.purges.some(Boolean) && { purges: memory.purges }),
  };
}

/** The whole row of a memory that has no message to replace. */
export const memoryRow = ({ queue, id, remember }: Required<Deletion>): Row => ({
  v: FORMAT_VERSION,
  queue,
  id,
  revision: 1,
  ...memoryColumns(remember),
});

const KEPT = new Set('queue id revision generation stamp state added_at expires_at'.split(' '));

/** What a message has and its memory lacks. */
export const FORGOTTEN_COLUMNS = [...ENTRY_COLUMNS, 'schedule', 'reschedules'].filter(
  (name) => !KEPT.has(name),
);

export const unlessRemembered = <T extends MessageRecord>(found: Found<T>): Found<T> =>
  readable(found)?.remembered ? undefined : found;
