/** How much one step may take on. The simulation swaps this file for one with bounds that it can reach. */

/** The most entries that one cache step takes back, passes over or marks for removal. */
export const STEP_LIMIT = 1000;

/** The most queues that one cache step opens. */
export const QUEUE_LIMIT = 100;

/**
 * Below the contract's 4 MiB, because Lambda escapes a reply into an envelope of at most 6 MB, and
 * escaping can double it.
 */
export const REPLY_BUDGET_BYTES = 2_900_000;
