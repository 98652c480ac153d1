/** The unit of recovery: one page of storage, or of the cache, checked against the other. */
import {
  type Comparison,
  type Observation,
  observationOf,
  repair,
  repairFor,
} from '../consistency/repair.ts';
import { zip } from '../lists.ts';
import { describeError, readable } from '../model/errors.ts';
import type { Entry, MessageRecord } from '../model/message.ts';
import { descendsFrom, stampOf } from '../model/trail.ts';
import { countEach, note } from '../notes.ts';
import type { Context } from '../ports/context.ts';
import type { ScanRequest } from '../ports/storage.ts';

/** Far longer than a Lambda can run, so the add that wrote such content has certainly ended. */
const ORPHAN_AGE_MS = 60 * 60_000;

/** Waking a log, and the visit that follows. */
const COMMANDS_PER_LOG = 6;

export interface PageReport {
  /** Null after the last page. */
  cursor: string | null;
  repaired: number;
  unreadable: number;
  readUnits: number;
  /** About how many the cache ran for the page's queues, settings and logs. */
  commands: number;
}

/** The patrol's page: it also mends storage, where a crash left that behind the cache. */
export function checkStoragePage(
  context: Context,
  cursor: string | null,
  limit: number,
): Promise<PageReport> {
  return indexPage(
    context,
    { cursor, limit, orphansBeforeMs: context.now() - ORPHAN_AGE_MS },
    recheck,
  );
}

/** The rebuild's page. It only reads storage, since requests help with it and must stay quick. */
export function restorePage(
  context: Context,
  cursor: string | null,
  limit: number,
): Promise<PageReport> {
  return indexPage(context, { cursor, limit, orphansBeforeMs: 0 }, repair);
}

async function indexPage(
  context: Context,
  request: ScanRequest,
  lookAgain: typeof repair,
): Promise<PageReport> {
  const { cache, storage, log } = context;
  const page = await storage.scan(request);
  for (const record of page.unreadable) {
    log.error('Passed over an unreadable record', describeError(record));
  }
  await cache.settings.configure(page.settings);
  await cache.logs.scheduleLogs(page.logs.map((prefix) => ({ prefix, atMs: context.now() })));

  const { outcomes } = await cache.entries.index(page.records);
  // The page is older than the entries. What it inserted may have been removed since it was read.
  const suspects = zip(page.records, outcomes).filter(
    ([record, { applied, entry }]) => applied || repairFor(entry, record) || isAhead(entry, record),
  );
  const comparisons = await lookAgain(
    context,
    suspects.map(([key, { entry }]) => ({ key, entry })),
  );
  // An insertion that the recheck had to undo repaired nothing.
  const repairs = zip(suspects, comparisons).filter(([[, { applied }], comparison]) =>
    applied ? comparison.entry : comparison.repaired,
  );
  const inserted = repairs.flatMap(([[record, { applied }]]) => (applied ? record : []));
  note(context, 'INSERT_CACHE', inserted, () => ({ reason: 'recovery' }));
  await countEach(
    context,
    'repaired',
    repairs.map(([[record]]) => record),
  );
  return {
    cursor: page.cursor,
    repaired: repairs.length,
    unreadable: page.unreadable.length,
    readUnits: page.readUnits + suspects.length,
    commands:
      new Set(page.records.map(({ queue }) => queue)).size +
      page.settings.length +
      page.logs.length * COMMANDS_PER_LOG,
  };
}

/** Finds what is indexed but not stored. Stays within one queue, so that a page is one script. */
export async function checkCachePage(
  context: Context,
  cursor: string | null,
  limit: number,
): Promise<PageReport> {
  const [lastQueue, offset]: [string, number | null] = cursor ? JSON.parse(cursor) : ['', null];
  const [queue] =
    offset === null
      ? await context.cache.listings.queueNames({ after: lastQueue, limit: 1 })
      : [lastQueue];
  if (queue === undefined) {
    return { cursor: null, repaired: 0, unreadable: 0, readUnits: 0, commands: 0 };
  }
  const entries = await context.cache.listings.entriesOf(queue, offset ?? 0, limit);
  const comparisons = await recheck(context, entries.map(observationOf));
  const repaired = comparisons.filter((comparison) => comparison.repaired).map(({ key }) => key);
  await countEach(context, 'repaired', repaired);
  const remaining = comparisons.filter(({ entry }) => entry).length;
  const nextOffset = entries.length < limit ? null : (offset ?? 0) + remaining;
  return {
    cursor: JSON.stringify([queue, nextOffset]),
    repaired: repaired.length,
    unreadable: 0,
    readUnits: entries.length,
    commands: 1,
  };
}

/** A settle reached the cache, and its handler died before it reached storage. */
function isAhead(entry: Entry | undefined, record: MessageRecord | undefined): boolean {
  return (
    entry !== undefined &&
    entry.generation === record?.generation &&
    entry.phase !== 'removing' &&
    stampOf(entry.state) !== stampOf(record.state) &&
    descendsFrom(entry.state, record.state)
  );
}

/** Repairs the cache where storage is right, and storage where the cache is ahead. */
async function recheck(context: Context, observations: Observation[]): Promise<Comparison[]> {
  const comparisons = await repair(context, observations);
  const ahead = comparisons.filter(({ entry, record }) => isAhead(entry, readable(record)));
  if (ahead.length > 0) await context.storage.saveStates(ahead.map(({ entry }) => entry as Entry));
  for (const comparison of ahead) comparison.repaired = true;
  return comparisons;
}
