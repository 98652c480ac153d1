/** The three reasons for which the start of a log goes: it is consumed, the log is full, it is old. */
import { numbersBetween, takeWhile } from '../lists.ts';
import { type Amounts, count } from '../notes.ts';
import type { Context } from '../ports/context.ts';
import type { Ledger, LogState, Slot } from '../ports/log-storage.ts';
import { check, updateBySlots, withChecked, withoutEntries } from './counts.ts';
import { boundaryAt, type LogRules, segmentsThrough, storedBytes } from './ledger.ts';
import { holdsEntry, isLetter, PAGE_POSITIONS } from './slots.ts';
import { scheduleVisit, updateState } from './update.ts';

/** After this long without a new entry the last segment is complete, and a tombstone may go. */
export const IDLE_MS = 60_000;

/** Each round checks or drops one page of positions at most. */
const WRITER_ROUNDS = 3;

export interface Trimmed {
  ledger: Ledger;
  segments: number;
  events: number;
}

interface Reason {
  counter: 'cleanedEvents' | 'droppedEvents' | 'expiredEvents';
  /** How far the floor may rise, as far as the ledger alone can tell. */
  reach(ledger: Ledger): number;
  /** The leading slots that go, if not all do. */
  take?(ledger: Ledger, slots: Slot[]): Slot[];
  /** Small where most tries find nothing to take. */
  firstPage?: number;
}

/** The end of the last complete segment that every saved reader has passed, if one of them cleans. */
export function consumedThrough(ledger: Ledger, rules: LogRules, nowMs: number): number {
  const { state, tail, appendedAtMs } = ledger;
  if (!state.readers.some(({ cleans }) => cleans)) return 0;
  const passed = Math.min(...state.readers.map((reader) => reader.passed));
  const isIdle = appendedAtMs + IDLE_MS <= nowMs;
  return passed === tail && isIdle ? tail : boundaryAt(state, passed, rules.segmentEntries);
}

export function cleanConsumed(
  context: Context,
  ledger: Ledger,
  rules: LogRules,
  hasTime: () => boolean,
): Promise<Trimmed> {
  return trim(context, ledger, rules, hasTime, {
    counter: 'cleanedEvents',
    reach: (latest) => consumedThrough(latest, rules, context.now()),
  });
}

/** Drops whole segments, but of the last one only as much as it takes: that holds the newest entry. */
export async function dropOldest(
  context: Context,
  ledger: Ledger,
  rules: LogRules,
  hasTime: () => boolean,
): Promise<Trimmed> {
  const excessOf = (latest: Ledger): number =>
    rules.whenFull === 'drop_older' ? storedBytes(latest) - rules.maxBytes : 0;
  const endOfSegment = ({ state, tail }: Ledger, position: number): number =>
    Math.min(tail, boundaryAt(state, position - 1, rules.segmentEntries) + rules.segmentEntries);

  // What a crashed writer reserved must not push real entries out, so it is taken off the counts first.
  const checked = excessOf(ledger) > 0 ? await check(context, ledger, hasTime) : ledger;
  if (checked.state.checked < ledger.tail) return { ledger: checked, segments: 0, events: 0 };
  return trim(context, checked, rules, hasTime, {
    counter: 'droppedEvents',
    // One round reads as many segments as must go if the entries are all of one size.
    reach(latest) {
      if (excessOf(latest) <= 0) return 0;
      const { floor } = latest.state;
      const positions = Math.ceil(((latest.tail - floor) * excessOf(latest)) / storedBytes(latest));
      return endOfSegment(latest, floor + positions);
    },
    take(latest, slots) {
      let excess = excessOf(latest);
      const needed = takeWhile(slots, (slot) => {
        const isNeeded = excess > 0;
        if (holdsEntry(slot)) excess -= slot.bytes;
        return isNeeded;
      });
      const end = endOfSegment(latest, needed.at(-1)?.position ?? 0);
      return end < latest.tail ? slots.filter(({ position }) => position <= end) : needed;
    },
  });
}

/** A writer's share of `dropOldest`. A log that is still over its limit is left to the housekeeper. */
export function makeRoom(context: Context, ledger: Ledger, rules: LogRules): Promise<Trimmed> {
  let rounds = 1;
  return dropOldest(context, ledger, rules, () => rounds++ < WRITER_ROUNDS);
}

/** When a slot goes, once it is the first in its log. */
export function endOfLife(slot: Slot, { retainMs }: LogRules): number {
  return slot.atMs + ((slot.record ?? slot.damage) ? retainMs : IDLE_MS);
}

/** Applies retention, and frees the tombstones at the start of the log. */
export function expire(
  context: Context,
  ledger: Ledger,
  rules: LogRules,
  hasTime: () => boolean,
): Promise<Trimmed> {
  return trim(context, ledger, rules, hasTime, {
    counter: 'expiredEvents',
    reach: ({ state }) => state.checked,
    take: (_, slots) => takeWhile(slots, (slot) => endOfLife(slot, rules) <= context.now()),
    firstPage: 1,
  });
}

async function trim(
  context: Context,
  start: Ledger,
  { segmentEntries }: LogRules,
  hasTime: () => boolean,
  { counter, reach, take = (_, slots) => slots, firstPage = PAGE_POSITIONS }: Reason,
): Promise<Trimmed> {
  const trimmed = { ledger: start, segments: 0, events: 0 };
  let page = firstPage;
  while (trimmed.ledger.state.floor < reach(trimmed.ledger)) {
    const { floor } = trimmed.ledger.state;
    const { before, after } = await updateBySlots(
      context,
      start.prefix,
      (ledger) =>
        numbersBetween(ledger.state.floor, Math.min(reach(ledger), ledger.state.floor + page)),
      (ledger, slots) => {
        const end = reach(ledger);
        const going = take(
          ledger,
          slots.filter(({ position }) => position <= end),
        );
        return going.length > 0 ? raised(ledger, going, counter, segmentEntries) : undefined;
      },
    );
    trimmed.ledger = after;
    if (after.state.floor === floor) break;
    if (after !== before) {
      trimmed.segments += after.state.cleanedSegments - before.state.cleanedSegments;
      trimmed.events += after.state[counter] - before.state[counter];
      await scheduleVisit(context, start.prefix);
      await count(context, [[start.prefix, growthOf(before.state, after.state)]]);
      trimmed.ledger = await sweep(context, start.prefix, before.state.floor, after.state.floor);
    }
    if (!hasTime()) break;
    page = Math.min(page * 10, PAGE_POSITIONS);
  }
  return trimmed;
}

function growthOf(before: LogState, after: LogState): Amounts {
  return {
    cleaned_segments: after.cleanedSegments - before.cleanedSegments,
    cleaned_events: after.cleanedEvents - before.cleanedEvents,
    dropped_events: after.droppedEvents - before.droppedEvents,
    expired_events: after.expiredEvents - before.expiredEvents,
  };
}

/** The state with the floor raised over these slots. */
function raised(ledger: Ledger, slots: Slot[], counter: Reason['counter'], size: number): LogState {
  const state = withoutEntries(withChecked(ledger, slots), slots);
  const floor = (slots.at(-1) as Slot).position;
  const isEmpty = floor === ledger.tail;
  const segmentStart = isEmpty ? floor : boundaryAt(state, floor, size);
  const segments = counter === 'cleanedEvents' ? segmentsThrough(state, segmentStart, size) : 0;
  // No reader has seen an entry that cannot be read, so it was not consumed.
  const droppedEvents = state.droppedEvents + slots.filter(({ damage }) => damage).length;
  const counted = { ...state, droppedEvents };
  return {
    ...counted,
    floor,
    segmentStart,
    cleanedSegments: state.cleanedSegments + segments,
    [counter]: counted[counter] + slots.filter(isLetter).length,
    // An entry that was damaged could not be measured on its way out.
    ...(isEmpty && { goneEntries: floor, goneBytes: state.foundBytes }),
  };
}

/** Deletes positions that the floor has passed. */
export async function sweep(
  context: Context,
  prefix: string,
  after: number,
  through: number,
): Promise<Ledger> {
  await context.storage.slots.delete(prefix, after, through);
  const updated = await updateState(context, prefix, ({ state }) =>
    state.swept >= after && state.swept < through ? { ...state, swept: through } : undefined,
  );
  return updated.after;
}
