import { sumOf } from '../lists.ts';
export interface TaskReport {
  /** Messages taken back, removed or repaired. */
  handled: number;
  /** Queues or records that were passed over; the log names them. */
  failed: number;
  /** False if time ran out first. The next run goes on from there. */
  done: boolean;
}

export const sumOfReports = (reports: TaskReport[]): TaskReport => ({
  handled: sumOf(reports, ({ handled }) => handled),
  failed: sumOf(reports, ({ failed }) => failed),
  done: reports.every(({ done }) => done),
});
