import type { Context } from '../ports/context.ts';

export interface PageReport {
  /** Null after the last page. */
  cursor: string | null;
  /** How many messages it looked at. */
  messages: number;
  repaired: number;
  unreadable: number;
  readUnits: number;
  /** About how many commands the cache ran for the page's queues, settings and logs. */
  commands: number;
  /** It found that Redis has lost keys, and a recheck has begun. */
  hasLostKeys?: boolean;
}

export interface Pace {
  pageSize: number;
  /** Much may be missing, and requests help with the walk, so it does only what they are waiting for. */
  isRebuilding: boolean;
}

/** The unit of recovery: one page of storage, or of the cache, checked against the other. */
export type Walk = (context: Context, cursor: string | null, pace: Pace) => Promise<PageReport>;
