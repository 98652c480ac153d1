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

/** The unit of recovery: one page of storage, or of the cache, checked against the other. */
export type Walk = (context: Context, cursor: string | null, limit: number) => Promise<PageReport>;

export const NO_PAGE: PageReport = {
  cursor: null,
  messages: 0,
  repaired: 0,
  unreadable: 0,
  readUnits: 0,
  commands: 0,
};
