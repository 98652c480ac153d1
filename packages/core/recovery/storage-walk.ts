/** Finds what is stored but not indexed, or indexed otherwise. */

import { isAhead, repairDifferences } from '../consistency/damage.ts';
import { withoutLivePurge } from '../consistency/remembered.ts';
import { repair, repairFor } from '../consistency/repair.ts';
import { zip } from '../lists.ts';
import { describeError } from '../model/errors.ts';
import type { MessageKey, MessageRecord } from '../model/message.ts';
import type { Settings } from '../model/settings.ts';
import { countEach, note } from '../notes.ts';
import type { Outcome } from '../ports/cache/entries.ts';
import type { Context } from '../ports/context.ts';
import { isDormant } from '../ports/log-storage.ts';
import type { Walk } from './page.ts';

/** Far longer than a Lambda can run, so the request that wrote something this old has certainly ended. */
const LEFTOVER_AGE_MS = 60 * 60_000;

/** Scheduling a log's visit, and that visit. */
const COMMANDS_PER_LOG = 6;

interface Repairs {
  repaired: MessageKey[];
  /** How many records it read again. */
  rereads: number;
}

export const walkStorage: Walk = async (context, cursor, { pageSize, isRebuilding }) => {
  const leftoversBeforeMs = isRebuilding ? 0 : context.now() - LEFTOVER_AGE_MS;
  const { cache, storage, log } = context;
  const page = await storage.scan({ cursor, limit: pageSize, orphansBeforeMs: leftoversBeforeMs });
  for (const record of page.unreadable)
    log.error('Passed over an unreadable record', describeError(record));
  const logs = page.ledgers.filter((ledger) => !isDormant(ledger));
  await cache.logs.scheduleLogs(logs.map(({ prefix }) => ({ prefix, atMs: context.now() })));
  await keepSettings(context, page.settings, leftoversBeforeMs);
  if (page.forgotten.length > 0 && !isRebuilding) await storage.deleteUnchanged(page.forgotten);

  const { repaired, rereads } = await (isRebuilding ? indexAll : compare)(context, page.records);
  note(context, 'INSERT_CACHE', repaired, () => ({ reason: 'recovery' }));
  await countEach(context, ['repaired'], repaired);
  const queues = new Set(page.records.map(({ queue }) => queue));
  return {
    cursor: page.cursor,
    messages: page.records.length,
    repaired: repaired.length,
    unreadable: page.unreadable.length,
    readUnits: page.readUnits + rereads,
    commands: queues.size + page.settings.length + logs.length * COMMANDS_PER_LOG,
  };
};

/** Writes before it looks, which is quicker where most is missing. */
async function indexAll(context: Context, records: MessageRecord[]): Promise<Repairs> {
  const { outcomes } = await context.cache.entries.index(records);
  // The page is older than the entries. What it inserted may have been removed since it was read.
  const unsure = zip(records, outcomes).filter(([record, outcome]) => isUnsure(record, outcome));
  const seen = unsure.map(([key, { entry }]) => ({ key, entry }));
  // An insertion that the second look had to undo repaired nothing.
  const repaired = zip(unsure, await repair(context, seen)).flatMap(
    ([[record, { applied }], after]) => ((applied ? after.entry : after.repaired) ? record : []),
  );
  return { repaired, rereads: unsure.length };
}

const isUnsure = (record: MessageRecord, { applied, entry }: Outcome): boolean =>
  applied || repairFor(entry, record) !== undefined;

/** Looks before it writes, so that it disturbs no request. */
async function compare(context: Context, records: MessageRecord[]): Promise<Repairs> {
  const differing = zip(records, await context.cache.entries.read(records))
    .filter(([record, entry]) => repairFor(entry, record) || isAhead(entry, record))
    .map(([record]) => record);
  const damaged = await repairDifferences(context, differing);
  // One that storage no longer holds has been removed since the page was read.
  const repaired = damaged.flatMap(({ key, record }) => (record ? key : []));
  return { repaired, rereads: differing.length };
}

/** Settings that have all been cleared are deleted, once no request can still carry an older version. */
async function keepSettings(context: Context, found: Settings[], beforeMs: number): Promise<void> {
  const { cache, storage } = context;
  const empty = found.filter(
    ({ values, unknown, editedAtMs = 0, lockedUntilMs = 0 }) =>
      Math.max(editedAtMs, lockedUntilMs) < beforeMs &&
      !Object.values({ ...values, ...unknown }).some(Boolean),
  );
  await cache.settings.configure(found);
  const cleared = await withoutLivePurge(context, empty, beforeMs);
  if (cleared.length === 0) return;
  await cache.settings.forgetSettings(cleared);
  await storage.deleteSettings(cleared);
}
