/** Walks a cache that seems whole, slowly and forever, to repair what a crash or failover left. */
import type { TaskReport } from '../model/task-report.ts';
import type { Context, PatrolBudget } from '../ports/context.ts';
import { checkCachePage, checkStoragePage, type PageReport } from './page.ts';

const PAGE_SIZE = 100;

/** Where each command is billed, they would be most of the cost of a small page. */
const BILLED_PAGE_SIZE = 500;

const MINUTE_MS = 60_000;

/** The commands that any page takes: its scripts, and saving the position. */
const COMMANDS_PER_PAGE = 10;

/**
 * Each queue costs the cache commands of its own. So that an idle run costs no more for a hundred
 * thousand queues than for a thousand, a walk takes this many a minute, or more with a raised budget.
 */
const QUEUES_PER_MINUTE = 800;
const UNITS_PER_FURTHER_QUEUE = 15;

const CHECKS = { storage: checkStoragePage, cache: checkCachePage };
type Side = keyof typeof CHECKS;
const SIDES = Object.keys(CHECKS) as Side[];

interface Walk {
  cursor: string | null;
  /** The walk has spent its share of the budget up to this time, and rests until then. */
  paidUntilMs: number;
}

const START: Walk = { cursor: null, paidUntilMs: 0 };

/** One run takes each walk to the end of its pass, or of its budget. */
export async function patrol(context: Context, hasTime: () => boolean): Promise<TaskReport> {
  const report = { handled: 0, failed: 0, done: true };
  const pageSize = context.patrolBudget.unitsPerCommand > 0 ? BILLED_PAGE_SIZE : PAGE_SIZE;
  let saved = await context.cache.recovery.swapPatrol({ expected: '', next: '' });
  const walks: Record<Side, Walk> = saved ? JSON.parse(saved) : { storage: START, cache: START };
  for (const side of SIDES) {
    while (walks[side].paidUntilMs <= context.now()) {
      if (!hasTime()) return { ...report, done: false };
      const page = await CHECKS[side](context, walks[side].cursor, pageSize);
      report.handled += page.repaired;
      report.failed += page.unreadable;
      if (page.repaired > 0) context.log.info('Repaired messages', { count: page.repaired });

      // Budget builds up for a minute, which is how often Lambda's schedule fires. What a pass leaves
      // over is given up, or a queue that fills would be walked again and again just when it is busy.
      const fromMs = Math.max(walks[side].paidUntilMs, context.now() - MINUTE_MS);
      const paidUntilMs = fromMs + restMs(page, context.patrolBudget);
      walks[side] = {
        ...walks[side],
        cursor: page.cursor,
        paidUntilMs: Math.max(paidUntilMs, page.cursor === null ? context.now() : 0),
      };
      const next = JSON.stringify(walks);
      saved = await context.cache.recovery.swapPatrol({ expected: saved, next });
      const isOvertaken = saved !== next;
      if (isOvertaken) return report;
      if (page.cursor === null) break;
    }
  }
  return report;
}

function restMs(page: PageReport, { unitsPerMinute, unitsPerCommand }: PatrolBudget): number {
  const units = page.readUnits + unitsPerCommand * (COMMANDS_PER_PAGE + page.commands);
  const queuesPerMinute = Math.max(QUEUES_PER_MINUTE, unitsPerMinute / UNITS_PER_FURTHER_QUEUE);
  const minutes = Math.max(
    (units * SIDES.length) / unitsPerMinute,
    page.commands / queuesPerMinute,
  );
  return Math.ceil(minutes * MINUTE_MS);
}
