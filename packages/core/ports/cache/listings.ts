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

export interface IdPage {
  ids: string[];
  /** Null after the last page. */
  cursor: string | null;
}

/** Shows what is there, and leases nothing. */
export interface Listings {
  /** Leaves out what is marked for removal. Null counts every queue. */
  count(queue: string | null): Promise<{ count: number; recovered: boolean }>;

  /** The queues that hold entries, by their UTF-8 bytes, from the first after `after`. */
  queueNames(range: { after: string; limit: number; prefix?: string }): Promise<string[]>;

  /** A lock or lease that has ended counts as ready. Leaves out what has expired. */
  depths(queues: string[]): Promise<QueueDepth[]>;

  /** As `count` has them, and at less cost than `depths`. */
  sizes(queues: string[]): Promise<number[]>;

  /** A queue's entries that come after a place, in its phase. Wide ones make a page short. */
  entriesAfter(
    queue: string,
    place: Place,
    limit: number,
  ): Promise<{ entries: Entry[]; isEnd: boolean }>;

  /** The first of a queue's entries in the order of eviction, without those marked for removal. */
  firstEntries(queue: string, limit: number): Promise<Entry[]>;

  /** Each queue's ids in that order, from the start or from a cursor. It misses none that keeps its place. */
  idsAfter(queues: string[], cursor: string, limit: number): Promise<IdPage[]>;
}
