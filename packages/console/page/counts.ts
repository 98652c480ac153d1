import type { QueueRow } from './service.ts';

/** Each message is in one of these, whereas the API counts the parked and the held as locked too. */
export interface Counts {
  ready: number;
  leased: number;
  locked: number;
  parked: number;
  held: number;
  dead?: number;
}

export function countsOf(rows: QueueRow[]): Counts {
  const sum = (name: 'ready' | 'leased' | 'locked' | 'parked' | 'dying'): number =>
    rows.reduce((total, row) => total + (row[name] ?? 0), 0);
  const [parked, held] = [sum('parked'), sum('dying')];
  return {
    ready: sum('ready'),
    leased: sum('leased'),
    locked: sum('locked') - parked - held,
    parked,
    held,
  };
}

export const depthOf = (rows: QueueRow[]): number =>
  rows.reduce((total, { ready, leased, locked }) => total + ready + leased + locked, 0);
