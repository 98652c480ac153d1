/** How a ledger's books change, and how the housekeeper hears of it. */
import { readValues } from '../consistency/settings.ts';
import { type Books, type Ledger, type LogRules, logRulesOf } from '../model/ledger.ts';
import type { Context } from '../ports/context.ts';
import { contended, describeError } from '../ports/errors.ts';

/** With the pauses between them, about ten seconds. */
const MAX_ROUNDS = 50;
const FIRST_PAUSE_MS = 10;
const MAX_PAUSE_MS = 400;

export interface Amendment {
  before: Ledger;
  after: Ledger;
}

/** Undefined leaves the books alone. */
export type Decision = Books | undefined;

/** Compare-and-set, deciding again whenever someone else was first. */
export async function amend(
  context: Context,
  prefix: string,
  decide: (ledger: Ledger) => Decision | Promise<Decision>,
): Promise<Amendment> {
  const { ledgers } = context.storage;
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const before = await ledgers.read(prefix);
    const books = await decide(before);
    if (!books) return { before, after: before };
    if (await ledgers.swap(prefix, before.version, books)) {
      return { before, after: { ...before, books, version: before.version + 1 } };
    }
    await context.sleep(context.random() * Math.min(FIRST_PAUSE_MS * 2 ** round, MAX_PAUSE_MS));
  }
  throw contended('the dead-letter log');
}

export async function readRules(context: Context, prefix: string): Promise<LogRules> {
  return logRulesOf(await readValues(context, { level: 'prefix', name: prefix }));
}

/** Never fails: the log works without the cache, and the patrol wakes every log that it meets. */
export async function wake({ cache, log, now }: Context, prefix: string): Promise<void> {
  await cache.scheduleLogs([{ prefix, atMs: now() }]).catch((error) => {
    log.warn('Could not schedule the upkeep of a dead-letter log', describeError(error));
  });
}
