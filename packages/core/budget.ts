import type { Context } from './ports/context.ts';

/** How long a request spends on work that a later one, or the housekeeper, can finish. */
export const BUDGET_MS = 10_000;

/** Returns a test of whether any of that time is left. */
export function startBudget({ now }: Context, budgetMs = BUDGET_MS): () => boolean {
  const endMs = now() + budgetMs;
  return () => now() < endMs;
}
