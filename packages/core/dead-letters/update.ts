/** How a ledger's state changes, and how the housekeeper hears of it. */
import { readValues } from '../consistency/settings.ts';
import { contended, describeError } from '../model/errors.ts';
import type { Context } from '../ports/context.ts';
import type { Ledger, LogState } from '../ports/log-storage.ts';
import { type LogRules, logRulesOf } from './ledger.ts';

/** With the pauses between them, about ten seconds. */
const MAX_ROUNDS = 50;
const FIRST_PAUSE_MS = 10;
const MAX_PAUSE_MS = 400;

export interface Update {
  before: Ledger;
  after: Ledger;
}

/** Undefined leaves the state alone. */
export type Decision = LogState | undefined;

/** Compare-and-set, deciding again whenever someone else was first. */
export async function updateState(
  context: Context,
  prefix: string,
  decide: (ledger: Ledger) => Decision | Promise<Decision>,
): Promise<Update> {
  const { ledgers } = context.storage;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const before = await ledgers.read(prefix);
    const state = await decide(before);
    if (!state) return { before, after: before };
    if (await ledgers.swap(prefix, before.version, state)) {
      return { before, after: { ...before, state, version: before.version + 1 } };
    }
    await context.sleep(context.random() * Math.min(FIRST_PAUSE_MS * 2 ** round, MAX_PAUSE_MS));
  }
  throw contended('the dead-letter log');
}

export async function readRules(context: Context, prefix: string): Promise<LogRules> {
  return logRulesOf(await readValues(context, { level: 'prefix', name: prefix }));
}

/** Never fails: the log works without the cache, and the consistency scan wakes every log that it meets. */
export async function scheduleVisit({ cache, log, now }: Context, prefix: string): Promise<void> {
  await cache.logs.scheduleLogs([{ prefix, atMs: now() }]).catch((error) => {
    log.warn('Could not schedule the upkeep of a dead-letter log', describeError(error));
  });
}
