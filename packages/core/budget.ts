import { LIMITS } from '#contract';
import { chunks } from './lists.ts';
import { UnavailableError } from './model/errors.ts';
import type { Context } from './ports/context.ts';

/** How long a request spends on work that a later one, or the housekeeper, can finish. */
export const BUDGET_MS = 10_000;

/** Returns a test of whether any of that time is left. */
export function startBudget({ now }: Context, budgetMs = BUDGET_MS): () => boolean {
  const endMs = now() + budgetMs;
  return () => now() < endMs;
}

/** For the reply, the logs and the metrics. */
const ENDING_MS = 2000;

/** Throws in place of a batch that might not end before the function is stopped, which would tell the caller nothing. */
export function* batchesInTime<Item>(context: Context, items: Item[]): Generator<Item[]> {
  const remainingMs = (): number => context.remainingMs?.() ?? Infinity;
  let [done, longestMs] = [0, 0];
  for (const batch of chunks(items, LIMITS.batchItems)) {
    const leftMs = remainingMs();
    if (done > 0 && leftMs < longestMs + ENDING_MS) {
      const why = `the request ran out of time after ${done} of ${items.length} messages; send fewer at once`;
      throw new UnavailableError(why);
    }
    yield batch;
    done += batch.length;
    longestMs = Math.max(longestMs, leftMs - remainingMs() || 0);
  }
}
