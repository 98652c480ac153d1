import type { Entry, Phase } from '../../model/message.ts';

export interface QueueDepth {
  ready: number;
  leased: number;
  locked: number;
  paused: boolean;
}

/** A place in the order of one phase. `rank` is the score if ready, else the due time. */
export interface Place {
  phase: Phase;
  rank: number;
  id: string;
}

/** Shows what is there, and leases nothing. */
export interface Listings {
  /** Leaves out what is marked for removal. Null counts every queue. */
  count(queue: string | null): Promise<{ count: number; recovered: boolean }>;

  /** The queues that hold entries, by their UTF-8 bytes, from the first after `after`. */
  queueNames(range: { after: string; limit: number; prefix?: string }): Promise<string[]>;

  /** A lock or lease that has ended counts as ready. Leaves out what has expired. */
  depths(queues: string[]): Promise<QueueDepth[]>;

  /** A queue's entries that come after a place, in its phase. */
  entriesAfter(queue: string, place: Place, limit: number): Promise<Entry[]>;

  /** A queue's entries in the order of eviction, without those marked for removal. */
  entriesOf(queue: string, offset: number, limit: number): Promise<Entry[]>;
}
