import type { Entry, MessageKey } from '../../model/message.ts';
import type { Outcome } from './entries.ts';
import type { TakeBackResult, TakenBack } from './leases.ts';

export const UPKEEP_TASKS = ['timeout', 'unlock', 'ttl', 'max-elements', 'dead-letters'] as const;
export type UpkeepTask = (typeof UPKEEP_TASKS)[number];

/** How far an eviction has come. */
export interface Eviction {
  /** The excess when it began, less what has turned out not to be in storage, or has been marked. */
  allowed: number;
  /** Of the queue's check against storage, for `idsAfter`. Null once that has ended. */
  cursor: string | null;
}

/** The housekeeper's steps. One that takes queues takes a group of `dueQueues`, or part of one. */
export interface Upkeep {
  /**
   * Queues with work for a task, most overdue first: up to `limit` from each shard, after as many as
   * `skipped` has on it. They come in groups that one step can take. Idle queues cost nothing.
   */
  dueQueues(due: { task: UpkeepTask; limit: number; skipped?: string[] }): Promise<string[][]>;

  /** Takes back the leases, or the locks, that have ended. */
  takeBack(queues: string[], phase: TakenBack['from'], stamp: string): Promise<TakeBackResult>;

  /** Marks what has expired outside a lease. Returns that, and removals that were left undone. */
  markExpired(queues: string[]): Promise<Entry[]>;

  /** The eviction under way, or a new one. Undefined if there is no excess, or until recovery has ended. */
  readEviction(queue: string): Promise<Eviction | undefined>;

  /** Saves the eviction. Once its check has ended, marks and returns some of the excess that it allows. */
  markExcess(queue: string, eviction: Eviction): Promise<Entry[]>;

  /** Returns dying messages that nobody is moving, and gives the caller time to move them. */
  claimDying(queues: string[], limit: number): Promise<Entry[]>;

  /** Gives up the caller's time to move these, so that the next to try need not wait. */
  unclaimDying(keys: MessageKey[]): Promise<Outcome[]>;
}
