/** Reads a run of positions so that none can turn out later to hold an entry that was missed. */

import { contended, describeError } from '../model/errors.ts';
import type { MessageRecord } from '../model/message.ts';
import type { Context } from '../ports/context.ts';
import type { Slot } from '../ports/log-storage.ts';

/** The most positions that one step reads, erases or deletes. */
export const PAGE_POSITIONS = 1000;

/** How long a writer has, between reserving a position and writing it: about two seconds. */
const PAUSES_MS = [10, 20, 40, 80, 160, 320, 640, 640];

export interface Letter extends Slot {
  record: MessageRecord;
}

export const isLetter = (slot: Slot): slot is Letter => slot.record !== undefined;

/** Readable or not. One whose size is lost has been counted as a void. */
export const holdsEntry = ({ record, damage, bytes }: Slot): boolean =>
  bytes > 0 && Boolean(record ?? damage);

/**
 * Takes positions that have been reserved. One that is still empty is waited for, and then made a
 * void, which has its writer try again further on. Leaves out those that the floor has passed.
 */
export async function readSlots(
  context: Context,
  prefix: string,
  positions: number[],
): Promise<Slot[]> {
  const { slots, ledgers } = context.storage;
  const seen = new Map<number, Slot>();
  let empty = positions;
  for (let round = 0; empty.length > 0; round++) {
    for (const slot of await slots.read(prefix, empty)) {
      if (slot) seen.set(slot.position, slot);
      if (slot?.damage)
        context.log.error('Passed over an unreadable dead letter', describeError(slot.damage));
    }
    if (empty.every((position) => seen.has(position))) break;

    const { floor } = (await ledgers.read(prefix)).state;
    empty = empty.filter((position) => position > floor && !seen.has(position));
    if (empty.length > 0) await waitOrVoid(context, prefix, empty, round);
  }
  return positions.flatMap((position) => seen.get(position) ?? []);
}

async function waitOrVoid(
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
