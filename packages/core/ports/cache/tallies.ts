import type { Count, Tally } from '../../model/tally.ts';

/** The figures behind the metrics. */
export interface Tallies {
  /** For what no other step counts as it goes. */
  tally(counts: (Count & { queue: string })[]): Promise<void>;

  /** With `isPublishing`, only what has been counted since the last such call; and forgets what is idle. */
  readTallies(isPublishing: boolean): Promise<Tally[]>;
}
