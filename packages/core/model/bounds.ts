/** How much one step may take on. The simulation swaps this file for one with bounds that it can reach. */

/** The most entries that one cache step takes back, passes over or marks for removal. */
export const STEP_LIMIT = 1000;

/** What STEP_LIMIT allows each entry in the cache, with its id. Only a long id or breakpoint takes more. */
export const ORDINARY_ENTRY_BYTES = 400;

/** How many bytes beyond that one cache step decodes, give or take one entry. */
export const STEP_BYTES = 250_000;

/** The most queues that one cache step opens. */
export const QUEUE_LIMIT = 100;

/**
 * Below the contract's 4 MiB, because Lambda escapes a reply into an envelope of at most 6 MB, and
 * escaping can double it.
 */
export const REPLY_BUDGET_BYTES = 2_900_000;

/** The most settles, and the most drops, that a lease script carries. Together they add about half a step. */
export const CARRY_LIMIT = Math.ceil(STEP_LIMIT / 4);
