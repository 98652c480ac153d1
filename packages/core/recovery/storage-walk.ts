/** Finds what is stored but not indexed, or indexed otherwise. */

import { isAhead, repairSuspects } from '../consistency/damage.ts';
import { withoutLivePurge } from '../consistency/remembered.ts';
import { repair, repairFor } from '../consistency/repair.ts';
import { zip } from '../lists.ts';
import { describeError } from '../model/errors.ts';
import type { MessageKey } from '../model/message.ts';
import type { Settings } from '../model/settings.ts';
import { countEach, note } from '../notes.ts';
import type { Context } from '../ports/context.ts';
import type { Ledger } from '../ports/log-storage.ts';
import { isDormant } from '../ports/log-storage.ts';
import type { ScanPage, ScanRequest } from '../ports/storage.ts';
import type { PageReport, Walk } from './page.ts';

/** Far longer than a Lambda can run, so the request that wrote something this old has certainly ended. */
const LEFTOVER_AGE_MS = 60 * 60_000;

/** Scheduling a log's visit, and that visit. */
const COMMANDS_PER_LOG = 6;

/** The rebuild's page. It only reads storage, since requests help with it and must stay quick. */
export const restorePage: Walk = async (context, cursor, limit) => {
  const page = await scan(context, { cursor, limit, orphansBeforeMs: 0 });
  await context.cache.settings.configure(page.settings);
  const { outcomes } = await context.cache.entries.index(page.records);
  // The page is older than the entries. What it inserted may have been removed since it was read.
  const suspects = zip(page.records, outcomes).filter(
    ([record, { applied, entry }]) => applied || repairFor(entry, record),
  );
  const comparisons = await repair(
    context,
    suspects.map(([key, { entry }]) => ({ key, entry })),
  );
  // An insertion that the second look had to undo repaired nothing.
  const repairs = zip(suspects, comparisons).filter(([[, { applied }], { entry, repaired }]) =>
    applied ? entry : repaired,
  );
  return reportOf(
    context,
    page,
    repairs.map(([[record]]) => record),
    suspects.length,
  );
};

/** The patrol's page. It looks before it writes, so that it disturbs no request, and it tidies storage. */
export const checkStoragePage: Walk = async (context, cursor, limit) => {
  const leftoversBeforeMs = context.now() - LEFTOVER_AGE_MS;
  const page = await scan(context, { cursor, limit, orphansBeforeMs: leftoversBeforeMs });
  await keepSettings(context, page.settings, leftoversBeforeMs);
  if (page.forgotten.length > 0) await context.storage.deleteUnchanged(page.forgotten);
  const suspects = zip(page.records, await context.cache.entries.read(page.records))
    .filter(([record, entry]) => repairFor(entry, record) || isAhead(entry, record))
    .map(([record]) => record);
  // One that storage no longer holds has been removed since the page was read.
  const damaged = (await repairSuspects(context, suspects)).filter(({ record }) => record);
  return reportOf(
    context,
    page,
    damaged.map(({ key }) => key),
    suspects.length,
  );
};

const logsInUse = ({ ledgers }: ScanPage): Ledger[] =>
  ledgers.filter((ledger) => !isDormant(ledger));

async function scan(context: Context, request: ScanRequest): Promise<ScanPage> {
  const page = await context.storage.scan(request);
  for (const record of page.unreadable) {
    context.log.error('Passed over an unreadable record', describeError(record));
  }
  await context.cache.logs.scheduleLogs(
    logsInUse(page).map(({ prefix }) => ({ prefix, atMs: context.now() })),
  );
  return page;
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

async function reportOf(
  context: Context,
  page: ScanPage,
  repaired: MessageKey[],
  rereads: number,
): Promise<PageReport> {
  note(context, 'INSERT_CACHE', repaired, () => ({ reason: 'recovery' }));
  await countEach(context, ['repaired'], repaired);
  const queues = new Set(page.records.map(({ queue }) => queue));
  return {
    cursor: page.cursor,
    messages: page.records.length,
    repaired: repaired.length,
    unreadable: page.unreadable.length,
    readUnits: page.readUnits + rereads,
    commands: queues.size + page.settings.length + logsInUse(page).length * COMMANDS_PER_LOG,
  };
}
