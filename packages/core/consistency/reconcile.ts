/** The one place where a disagreement between cache and storage is judged and repaired. */
import { groupBy, zip } from '../lists.ts';
import type { Entry, MessageKey, MessageRecord } from '../model/message.ts';
import { descendsFrom } from '../model/trail.ts';
import type { Outcome } from '../ports/cache.ts';
import type { Context } from '../ports/context.ts';
import { contended, UnreadableRecord } from '../ports/errors.ts';
import type { Found } from '../ports/storage.ts';

/** Replacing a generation takes three: drop, index, recheck. */
const MAX_ROUNDS = 6;

/** What the cache held for a key, a moment ago. */
export interface Sighting {
  key: MessageKey;
  entry: Entry | undefined;
  /** The caller has leased this entry, and will not hand it to a worker. */
  holdsLease?: boolean;
}

export interface View extends Sighting {
  record: Found<MessageRecord>;
  repaired: boolean;
}

export const sightingOf = (entry: Entry): Sighting => ({ key: entry, entry });

export function readable<T>(found: Found<T>): T | undefined {
  return found instanceof UnreadableRecord ? undefined : found;
}

/**
 * Holds only if `record` was read after `entry`. A generation reaches storage before the cache and
 * never returns once deleted, so one that storage lacks by then is gone for good.
 */
export function repairFor(
  entry: Entry | undefined,
  record: Found<MessageRecord>,
): 'drop' | 'index' | 'adopt' | undefined {
  if (record instanceof UnreadableRecord) return undefined;
  if (!entry) return record && 'index';
  if (record?.generation !== entry.generation) return 'drop';
  if (!descendsFrom(entry.state, record.state) || entry.revision > record.revision) return 'adopt';
  return entry.revision < record.revision ? 'index' : undefined;
}

/** Reads storage, brings each entry in line with it, and returns both. No key may come twice. */
export async function reconcile(context: Context, sightings: Sighting[]): Promise<View[]> {
  const views = sightings.map((seen): View => ({ ...seen, record: undefined, repaired: false }));
  let unsure = views;
  for (let round = 0; unsure.length > 0; round++) {
    if (round === MAX_ROUNDS) throw contended();
    const records = await context.storage.readRecords(unsure.map(({ key }) => key));
    for (const [view, record] of zip(unsure, records)) view.record = record;
    const repairs = groupBy(unsure, ({ entry, record }) => repairFor(entry, record));
    await adopt(context, repairs.get('adopt') ?? []);
    unsure = [
      ...(await drop(context, repairs.get('drop') ?? [])),
      ...(await index(context, repairs.get('index') ?? [])),
    ];
  }
  return views;
}

/** An entry that has moved on since it was seen, or that a worker holds, is left to its next pull. */
async function adopt({ cache }: Context, views: View[]): Promise<void> {
  if (views.length === 0) return;
  const outcomes = await cache.adopt(
    views.map(({ entry, record, holdsLease = false }) => ({
      seen: entry as Entry,
      record: record as MessageRecord,
      holdsLease,
    })),
  );
  update(views, outcomes);
}

/** Returns the views that need another look: those where a later generation is about. */
async function drop({ cache }: Context, views: View[]): Promise<View[]> {
  if (views.length === 0) return [];
  const outcomes = await cache.drop(views.map(({ entry }) => entry as Entry));
  update(views, outcomes);
  return views.filter(({ entry, record }) => entry || record);
}

/** Returns the views that need another look: what was inserted may have been removed meanwhile. */
async function index({ cache }: Context, views: View[]): Promise<View[]> {
  if (views.length === 0) return [];
  const { outcomes } = await cache.index(views.map(({ record }) => record as MessageRecord));
  update(views, outcomes);
  return views.filter(
    ({ entry, record }, position) =>
      outcomes[position]?.applied || entry?.generation !== readable(record)?.generation,
  );
}

function update(views: View[], outcomes: Outcome[]): void {
  for (const [view, { applied, entry }] of zip(views, outcomes)) {
    view.repaired ||= applied || entry?.revision !== view.entry?.revision;
    view.entry = entry;
    // Whatever lease the entry has by now may be someone else's.
    view.holdsLease = false;
  }
}
