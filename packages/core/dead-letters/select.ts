/** Finds entries. */
import type { Request } from '#contract';
import { startBudget } from '../budget.ts';
import { chunks, numbersBetween, zip } from '../lists.ts';
import { REPLY_BUDGET_BYTES } from '../model/bounds.ts';
import { pageSize } from '../model/defaults.ts';
import { describeError, UnreadableRecord } from '../model/errors.ts';
import type { Content } from '../model/message.ts';
import type { Context } from '../ports/context.ts';
import type { Ledger } from '../ports/log-storage.ts';
import { withinLog } from './counts.ts';
import { storedEntries } from './ledger.ts';
import { hasPattern, parseReason } from './patterns.ts';
import { isLetter, type Letter, PAGE_POSITIONS, readSlots } from './slots.ts';

/** The most positions that one call looks at, however few of them match. */
const SEARCH_POSITIONS = 10_000;

type Selection = Omit<Request<'dlq/read'>, 'queue_prefix'>;

export interface Selected {
  letters: Letter[];
  next: number;
  done: boolean;
}

/** The positions that a search covers. */
export function rangeOf(
  { state, tail }: Ledger,
  selection: Selection,
): { after: number; through: number } {
  const after = Math.max(selection.after ?? 0, state.floor);
  return { after, through: Math.min(tail, Math.max(after, selection.through || tail)) };
}

/** The first entries that match, as many as one reply can carry. */
export async function select(
  context: Context,
  ledger: Ledger,
  selection: Selection,
): Promise<Selected> {
  const amount = pageSize(selection.amount);
  const { after: start, through: last } = rangeOf(ledger, selection);
  const end = Math.min(last, start + SEARCH_POSITIONS);
  const letters: Letter[] = [];
  const upTo = (next: number): Selected => ({ letters, next, done: next >= last });
  let bytes = 0;
  let next = start;
  for (let page = amount; next < end; page = Math.min(page * 10, PAGE_POSITIONS)) {
    const through = Math.min(end, next + page);
    for (const letter of await lettersAt(context, ledger, numbersBetween(next, through))) {
      if (!matches(letter, selection)) continue;
      bytes += letter.bytes;
      if (bytes > REPLY_BUDGET_BYTES && letters.length > 0) return upTo(letter.position - 1);
      if (letters.push(letter) === amount) return upTo(letter.position);
    }
    next = through;
  }
  return upTo(next);
}

/** All that match, as far as one search reaches. */
export async function* laterMatches(
  context: Context,
  ledger: Ledger,
  selection: Selection,
): AsyncGenerator<Letter> {
  const { after, through } = rangeOf(ledger, selection);
  for (const positions of chunks(
    numbersBetween(after, Math.min(through, after + SEARCH_POSITIONS)),
    PAGE_POSITIONS,
  ))
    yield* (await lettersAt(context, ledger, positions)).filter((letter) =>
      matches(letter, selection),
    );
}

/** One read, except in the minute for which a redrive's tombstones stand at the start of the log. */
export async function oldestAtMs(
  context: Context,
  ledger: Ledger,
  budgetMs?: number,
): Promise<number | null> {
  const hasTime = startBudget(context, budgetMs);
  let page = { next: 0, done: storedEntries(ledger) === 0 };
  while (!page.done && hasTime()) {
    const { letters, ...rest } = await select(context, ledger, { after: page.next, amount: 1 });
    if (letters[0]) return letters[0].atMs;
    page = rest;
  }
  return null;
}

export async function lettersAt(
  context: Context,
  ledger: Ledger,
  positions: number[],
): Promise<Letter[]> {
  return (await readSlots(context, ledger.prefix, withinLog(ledger, positions))).filter(isLetter);
}

/** Leaves out the entries that have gone since they were found. */
export async function withContents<Each extends Letter>(
  { storage, log }: Context,
  prefix: string,
  letters: Each[],
): Promise<[Each, Content][]> {
  const positions = letters.map(({ position }) => position);
  const found = zip(letters, await storage.slots.readContents(prefix, positions));
  return found.flatMap(([letter, content]): [Each, Content][] => {
    if (!(content instanceof UnreadableRecord)) return content ? [[letter, content]] : [];
    log.error('Passed over an unreadable dead letter', describeError(content));
    return [];
  });
}

export function matches({ atMs, record }: Letter, selection: Selection): boolean {
  const {
    start_at_ms = 0,
    end_at_ms,
    queue,
    id,
    cause,
    reason_contains,
    reason_pattern,
  } = selection;
  const folded = (text = ''): string => (selection.ignore_case ? text.toLowerCase() : text);
  return (
    atMs >= start_at_ms &&
    (!end_at_ms || atMs <= end_at_ms) &&
    (!queue || record.queue === queue) &&
    (!id || record.id === id) &&
    (!cause || record.state.death?.cause === cause) &&
    folded(record.state.death?.reason).includes(folded(reason_contains)) &&
    (!reason_pattern || hasPattern(parseReason(record), reason_pattern))
  );
}
