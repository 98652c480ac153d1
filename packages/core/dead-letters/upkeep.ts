/** The upkeep of dead-letter logs. Each is visited when it has changed, or has something due. */

import { BUDGET_MS, startBudget } from '../budget.ts';
import { describeError } from '../model/errors.ts';
import type { TaskReport } from '../model/task-report.ts';
import { FOREVER_MS } from '../model/values.ts';
import type { Context } from '../ports/context.ts';
import { isDormant, type Ledger } from '../ports/log-storage.ts';
import { check, finishErasing } from './counts.ts';
import type { LogRules } from './ledger.ts';
import { PAGE_POSITIONS, readSlots } from './slots.ts';
import {
  cleanConsumed,
  consumedThrough,
  dropOldest,
  endOfLife,
  expire,
  IDLE_MS,
  sweep,
} from './trim.ts';
import { readRules } from './update.ts';

const LOGS_PER_ROUND = 100;

/** After a visit that failed or never ended. */
const RETRY_MS = 10_000;

/** An empty log stays in the metrics for this long, so that they show it fall to nothing. */
const KEPT_IN_VIEW_MS = 24 * 3_600_000;

/** The rest of a run is kept for moving messages. */
const SHARE_MS = 3 * BUDGET_MS;

/**
 * A busy log is always due again, behind those that have waited longer. So a run ends once it meets
 * only logs that it has finished.
 */
export async function maintainLogs(
  context: Context,
  runHasTime: () => boolean,
): Promise<TaskReport> {
  const report = { handled: 0, failed: 0, done: false };
  const finished = new Set<string>();
  const hasShare = startBudget(context, SHARE_MS);
  const hasTime = (): boolean => runHasTime() && hasShare();
  while (hasTime() && !report.done) {
    const due = await context.cache.logs.takeDueLogs(LOGS_PER_ROUND, RETRY_MS);
    report.done = due.every(({ prefix }) => finished.has(prefix));
    for (const { prefix, atMs: replaces } of due) {
      try {
        const hasTurn = startBudget(context);
        const mayGoOn = (): boolean => hasTime() && hasTurn();
        const visit =
          mayGoOn() && !finished.has(prefix) && (await maintain(context, prefix, mayGoOn));
        if (visit) report.handled += visit.handled;
        if (mayGoOn()) finished.add(prefix);
        const atMs = visit && mayGoOn() ? visit.atMs : context.now();
        await context.cache.logs.scheduleLogs([{ prefix, atMs, replaces }]);
      } catch (error) {
        finished.add(prefix);
        report.failed++;
        context.log.error('Housekeeping failed for a log', { prefix, ...describeError(error) });
      }
    }
  }
  return report;
}

/** Returns how many entries went, and when the log is next due; null for never. */
async function maintain(
  context: Context,
  prefix: string,
  hasTime: () => boolean,
): Promise<{ handled: number; atMs: number | null }> {
  const rules = await readRules(context, prefix);
  let ledger = await context.storage.ledgers.read(prefix);
  await finishErasing(context, ledger);
  const { floor } = ledger.state;
  do {
    const { swept } = ledger.state;
    ledger = await sweep(context, prefix, swept, Math.min(floor, swept + PAGE_POSITIONS));
  } while (ledger.state.swept < floor && hasTime());
  ledger = await check(context, ledger, hasTime);

  let handled = 0;
  const mayClean = nextCleaningMs(ledger, rules, context.now()) <= context.now();
  for (const trim of [...(mayClean ? [cleanConsumed] : []), expire, dropOldest]) {
    const trimmed = await trim(context, ledger, rules, hasTime);
    handled += trimmed.events;
    ledger = trimmed.ledger;
  }

  const isEmpty = ledger.state.floor === ledger.tail;
  if (isDormant(ledger)) {
    const atMs = ledger.appendedAtMs + KEPT_IN_VIEW_MS;
    return { handled, atMs: atMs > context.now() ? atMs : await forget(context, ledger) };
  }
  const [first] = await readSlots(context, prefix, isEmpty ? [] : [ledger.state.floor + 1]);
  const times = [nextCleaningMs(ledger, rules, context.now()), first && endOfLife(first, rules)];
  return { handled, atMs: Math.min(FOREVER_MS, ...times.map((atMs) => atMs ?? Infinity)) };
}

/**
 * Returns null, or now if someone has just used the log. A ledger that has given out a position or counted
 * a drop stays, since positions are never reused.
 */
async function forget({ storage, now }: Context, ledger: Ledger): Promise<number | null> {
  const isDeletable = ledger.version > 0 && ledger.tail === 0 && ledger.refused === 0;
  return !isDeletable || (await storage.ledgers.forget(ledger)) ? null : now();
}

/** A cleaning reader's commit has the first turn, so that its reply tells what was cleaned. */
function nextCleaningMs(ledger: Ledger, rules: LogRules, nowMs: number): number {
  const { floor, readers } = ledger.state;
  const dueMs = [nowMs, ledger.appendedAtMs + IDLE_MS].find(
    (atMs) => consumedThrough(ledger, rules, atMs) > floor,
  );
  const turns = readers.map(({ cleans, seenAtMs }) => (cleans ? seenAtMs + BUDGET_MS : 0));
  return Math.max(dueMs ?? Infinity, ...turns);
}
