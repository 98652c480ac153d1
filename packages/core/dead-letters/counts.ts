/**
 * Keeps a log's counts exact through any crash. Whatever takes an entry out is first written in the
 * ledger, together with its effect on the counts, and only then carried out, by anyone.
 */
import { numbersBetween, sumOf } from '../lists.ts';
import type { Context } from '../ports/context.ts';
import type { Ledger, LogState, Slot } from '../ports/log-storage.ts';
import { holdsEntry, isLetter, PAGE_POSITIONS, readSlots } from './slots.ts';
import { type Decision, scheduleVisit, type Update, updateState } from './update.ts';

/** Changes the ledger's state by what some positions hold, of those that are above the floor. */
export function updateBySlots(
  context: Context,
  prefix: string,
  choose: (ledger: Ledger) => number[],
  decide: (ledger: Ledger, slots: Slot[]) => Decision,
): Promise<Update> {
  let seen: { erasures: number; slots: Slot[] } | undefined;
  return updateState(context, prefix, async (ledger) => {
    const { erasures, floor } = ledger.state;
    // Only an erasure outdates what was read. Reading again after every lost race with a commit
    // would lose the next race too.
    if (seen?.erasures !== erasures) {
      const positions = choose(ledger);
      if (positions.length === 0) return undefined;
      await writeTombstones(context, ledger);
      seen = { erasures, slots: await readSlots(context, prefix, positions) };
    }
    return decide(
      ledger,
      seen.slots.filter(({ position }) => position > floor),
    );
  });
}

export function withoutEntries(state: LogState, slots: Slot[]): LogState {
  const letters = slots.filter(holdsEntry);
  return {
    ...state,
    goneEntries: state.goneEntries + letters.length,
    goneBytes: state.goneBytes + sumOf(letters, ({ bytes }) => bytes),
  };
}

/** Takes a run of slots that leaves no gap after `checked`. */
export function withChecked({ state, tail, reservedBytes }: Ledger, slots: Slot[]): LogState {
  const fresh = slots.filter(({ position }) => position > state.checked);
  const voids = fresh.filter(({ bytes }) => bytes === 0);
  const checked = fresh.at(-1)?.position ?? state.checked;
  const foundBytes = state.foundBytes + sumOf(fresh, ({ bytes }) => bytes);
  return {
    ...state,
    checked,
    foundBytes,
    lastVoid: voids.at(-1)?.position ?? state.lastVoid,
    goneEntries: state.goneEntries + voids.length,
    // Nobody knows what a void was meant to hold, until all the rest has been added up.
    lostBytes: checked === tail ? reservedBytes - foundBytes : state.lostBytes,
  };
}

/** Takes what writers reserved and never wrote off the counts. Reads each position once, ever. */
export async function check(
  context: Context,
  start: Ledger,
  hasTime: () => boolean,
): Promise<Ledger> {
  let ledger = start;
  while (ledger.state.checked < start.tail && hasTime()) {
    ({ after: ledger } = await updateBySlots(
      context,
      start.prefix,
      ({ state, tail }) =>
        numbersBetween(state.checked, Math.min(tail, state.checked + PAGE_POSITIONS)),
      withChecked,
    ));
  }
  return ledger;
}

/** Takes entries out of the middle of a log. Returns how many there were. */
export async function erase(
  context: Context,
  prefix: string,
  positions: number[],
): Promise<number> {
  const { before, after } = await updateBySlots(
    context,
    prefix,
    (ledger) => withinLog(ledger, positions),
    ({ state }, slots) => {
      const erasing = slots.filter(isLetter).map(({ position }) => position);
      if (erasing.length === 0) return undefined;
      return { ...withoutEntries(state, slots), erasing, erasures: state.erasures + 1 };
    },
  );
  if (after === before) return 0;
  await scheduleVisit(context, prefix);
  await finishErasing(context, after);
  return after.state.erasing.length;
}

export async function finishErasing(context: Context, ledger: Ledger): Promise<void> {
  if (ledger.state.erasing.length === 0) return;
  await writeTombstones(context, ledger);
  await updateState(context, ledger.prefix, ({ state }) =>
    state.erasures === ledger.state.erasures ? { ...state, erasing: [] } : undefined,
  );
}

/** Those of the positions that may hold an entry, each once. */
export function withinLog({ state, tail }: Ledger, positions: number[]): number[] {
  const erasing = new Set(state.erasing);
  return [...new Set(positions)].filter(
    (position) => position > state.floor && position <= tail && !erasing.has(position),
  );
}

async function writeTombstones(context: Context, { prefix, state }: Ledger): Promise<void> {
  if (state.erasing.length === 0) return;
  await context.storage.slots.erase(prefix, state.erasing, context.now());
}
