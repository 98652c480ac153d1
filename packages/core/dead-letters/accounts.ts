/**
 * Keeps a log's counts exact through any crash. Whatever takes an entry out is first written in the
 * books, together with its effect on the counts, and only then carried out, by anyone.
 */
import { numbersBetween, sumOf } from '../lists.ts';
import type { Books, Ledger } from '../model/ledger.ts';
import type { Context } from '../ports/context.ts';
import type { Slot } from '../ports/dead-letters.ts';
import { type Amendment, amend, type Decision, wake } from './amend.ts';
import { holdsEntry, isLetter, PAGE_POSITIONS, readSlots } from './slots.ts';

/** Amends the books by what some positions hold, of those that are above the floor. */
export function amendBySlots(
  context: Context,
  prefix: string,
  choose: (ledger: Ledger) => number[],
  decide: (ledger: Ledger, slots: Slot[]) => Decision,
): Promise<Amendment> {
  let seen: { erasures: number; slots: Slot[] } | undefined;
  return amend(context, prefix, async (ledger) => {
    const { erasures, floor } = ledger.books;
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

export function withoutEntries(books: Books, slots: Slot[]): Books {
  const letters = slots.filter(holdsEntry);
  return {
    ...books,
    goneEntries: books.goneEntries + letters.length,
    goneBytes: books.goneBytes + sumOf(letters, ({ bytes }) => bytes),
  };
}

/** Takes a run of slots that leaves no gap after `checked`. */
export function withChecked({ books, tail, reservedBytes }: Ledger, slots: Slot[]): Books {
  const fresh = slots.filter(({ position }) => position > books.checked);
  const voids = fresh.filter(({ bytes }) => bytes === 0);
  const checked = fresh.at(-1)?.position ?? books.checked;
  const foundBytes = books.foundBytes + sumOf(fresh, ({ bytes }) => bytes);
  return {
    ...books,
    checked,
    foundBytes,
    lastVoid: voids.at(-1)?.position ?? books.lastVoid,
    goneEntries: books.goneEntries + voids.length,
    // Nobody knows what a void was meant to hold, until all the rest has been added up.
    lostBytes: checked === tail ? reservedBytes - foundBytes : books.lostBytes,
  };
}

/** Takes what writers reserved and never wrote off the counts. Reads each position once, ever. */
export async function check(
  context: Context,
  start: Ledger,
  hasTime: () => boolean,
): Promise<Ledger> {
  let ledger = start;
  while (ledger.books.checked < start.tail && hasTime()) {
    ({ after: ledger } = await amendBySlots(
      context,
      start.prefix,
      ({ books, tail }) =>
        numbersBetween(books.checked, Math.min(tail, books.checked + PAGE_POSITIONS)),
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
  const { before, after } = await amendBySlots(
    context,
    prefix,
    (ledger) => withinLog(ledger, positions),
    ({ books }, slots) => {
      const erasing = slots.filter(isLetter).map(({ position }) => position);
      if (erasing.length === 0) return undefined;
      return { ...withoutEntries(books, slots), erasing, erasures: books.erasures + 1 };
    },
  );
  if (after === before) return 0;
  await wake(context, prefix);
  await finishErasing(context, after);
  return after.books.erasing.length;
}

export async function finishErasing(context: Context, ledger: Ledger): Promise<void> {
  if (ledger.books.erasing.length === 0) return;
  await writeTombstones(context, ledger);
  await amend(context, ledger.prefix, ({ books }) =>
    books.erasures === ledger.books.erasures ? { ...books, erasing: [] } : undefined,
  );
}

/** Those of the positions that may hold an entry, each once. */
export function withinLog({ books, tail }: Ledger, positions: number[]): number[] {
  const erasing = new Set(books.erasing);
  return [...new Set(positions)].filter(
    (position) => position > books.floor && position <= tail && !erasing.has(position),
  );
}

async function writeTombstones(context: Context, { prefix, books }: Ledger): Promise<void> {
  if (books.erasing.length === 0) return;
  await context.storage.slots.erase(prefix, books.erasing, context.now());
}
