import type { Entry, MessageKey } from '../../model/message.ts';
import type { Outcome } from './entries.ts';
import type { TakeBackResult, TakenBack } from './leases.ts';

export const UPKEEP_TASKS = ['timeout', 'unlock', 'ttl', 'max-elements', 'dead-letters'] as const;
export type UpkeepTask = (typeof UPKEEP_TASKS)[number];

/** The housekeeper's steps on queues. */
export interface Upkeep {
  /**
   * Queues with work for a task, most overdue first: up to `limit` from each shard, after as many as
   * `skipped` has on it. Idle queues cost nothing.
   */
  dueQueues(due: { task: UpkeepTask; limit: number; skipped?: string[] }): Promise<string[]>;

  /** Takes back the leases, or the locks, that have ended. */
  takeBack(queue: string, phase: TakenBack['from'], stamp: string): Promise<TakeBackResult>;

  /** Marks what has expired outside a lease. Returns that, and removals that were left undone. */
  markExpired(queue: string): Promise<Entry[]>;

  /** Marks and returns the excess over `max_elements`. Nothing is excess until recovery has ended. */
  markExcess(queue: string): Promise<Entry[]>;

  /** Returns dying messages that nobody is moving, and gives the caller time to move them. */
  claimDying(queue: string, limit: number): Promise<Entry[]>;

  /** Gives up the caller's time to move these, so that the next to try need not wait. */
  unclaimDying(keys: MessageKey[]): Promise<Outcome[]>;
}
