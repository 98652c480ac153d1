/** Reads a run of positions so that none can turn out later to hold an entry that was missed. */
import { zip } from '../lists.ts';
import type { MessageRecord } from '../model/message.ts';
import type { Context } from '../ports/context.ts';
import type { Slot } from '../ports/dead-letters.ts';
import { contended, describeError, UnreadableRecord } from '../ports/errors.ts';

/** The most positions that one step reads, erases or deletes. */
export const PAGE_POSITIONS = 1000;

/** How long a writer has, between reserving a position and writing it: about two seconds. */
const PAUSES_MS = [10, 20, 40, 80, 160, 320, 640, 640];

export interface SeenSlot extends Slot {
  /** It cannot be read, so it is not returned, but it is not taken for a tombstone either. */
  isDamaged?: boolean;
}

export interface Letter extends Slot {
  record: MessageRecord;
}

export const isLetter = (slot: Slot): slot is Letter => slot.record !== undefined;

/**
 * Takes positions that have been reserved. One that is still empty is waited for, and then made a
 * void, which has its writer try again further on. Leaves out those that the floor has passed.
 */
export async function readSlots(
  context: Context,
  prefix: string,
  positions: number[],
): Promise<SeenSlot[]> {
  const { slots, ledgers } = context.storage;
  const seen = new Map<number, SeenSlot>();
  let empty = positions;
  for (let round = 0; empty.length > 0; round++) {
    for (const [position, found] of zip(empty, await slots.read(prefix, empty))) {
      if (found instanceof UnreadableRecord) {
        context.log.error('Passed over an unreadable dead letter', describeError(found));
        seen.set(position, { position, atMs: 0, bytes: 0, isDamaged: true });
      } else if (found) {
        seen.set(position, found);
      }
    }
    if (empty.every((position) => seen.has(position))) break;

    const { floor } = (await ledgers.read(prefix)).books;
    empty = empty.filter((position) => position > floor && !seen.has(position));
    if (empty.length > 0) await outwait(context, prefix, empty, round);
  }
  return positions.flatMap((position) => seen.get(position) ?? []);
}

async function outwait(
  context: Context,
  prefix: string,
  positions: number[],
  round: number,
): Promise<void> {
  const pauseMs = PAUSES_MS[round];
  if (pauseMs !== undefined) return context.sleep(pauseMs);
  if (round > PAUSES_MS.length) throw contended('the dead-letter log');
  const voids = positions.map((position) => ({
    position,
    atMs: context.now(),
    bytes: 0,
    content: {},
  }));
  await context.storage.slots.fill(prefix, voids);
}
