import type { Reply, Request } from '#contract';
import { startBudget } from '../../budget.ts';
import { groupBy } from '../../lists.ts';
import type { Context } from '../../ports/context.ts';
import type { Ledger } from '../../ports/log-storage.ts';
import { storedEntries } from '../ledger.ts';
import { byPattern, type ParsedReason, parseReason } from '../patterns.ts';
import { lettersAt, matches, rangeOf } from '../select.ts';
import { PAGE_POSITIONS } from '../slots.ts';

const SAMPLED_ENTRIES = 10_000;

/** In a log that is mostly tombstones. */
const MAX_POSITIONS = 50_000;

const MAX_GROUPS = 100;

const GOLDEN_RATIO = (1 + Math.sqrt(5)) / 2;

export async function summarizeLog(
  context: Context,
  { queue_prefix, ...filters }: Request<'dlq/summary'>,
): Promise<Reply<'dlq/summary'>> {
  const hasTime = startBudget(context);
  const ledger = await context.storage.ledgers.read(queue_prefix);
  const { after, through } = rangeOf(ledger, filters);
  const sample = sampleOf(ledger, after, through);
  // Each page spans the whole log, so that the sample is even also when time runs out.
  const pageCount = Math.ceil(sample.length / PAGE_POSITIONS);
  const reasons: ParsedReason[] = [];
  let [examined, positionsRead] = [0, 0];
  for (const page of groupBy(sample.entries(), ([index]) => index % pageCount).values()) {
    if (!hasTime()) break;
    const letters = await lettersAt(
      context,
      ledger,
      page.map(([, position]) => position),
    );
    for (const letter of letters)
      if (matches(letter, filters)) reasons.push(parseReason(letter.record));
    examined += letters.length;
    positionsRead += page.length;
  }
  const groups = byPattern(reasons)
    .map(([pattern, alike]) => ({ pattern, count: alike.length, example: alike[0]?.reason ?? '' }))
    .sort((one, other) => other.count - one.count)
    .slice(0, MAX_GROUPS);
  return { groups, matched: reasons.length, examined, done: positionsRead >= through - after };
}

/** One position from each of many equal stretches. Where it lies varies, or reasons that take turns would not all be met. */
function sampleOf(ledger: Ledger, after: number, through: number): number[] {
  const positionsPerEntry = (ledger.tail - ledger.state.floor) / Math.max(1, storedEntries(ledger));
  const length = Math.min(
    through - after,
    Math.ceil(SAMPLED_ENTRIES * positionsPerEntry),
    MAX_POSITIONS,
  );
  const startOf = (index: number): number =>
    after + 1 + Math.floor((index * (through - after)) / length);
  return Array.from({ length }, (_, index) => {
    const width = startOf(index + 1) - startOf(index);
    return startOf(index) + Math.floor(((index * GOLDEN_RATIO) % 1) * width);
  });
}
