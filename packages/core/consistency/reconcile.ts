/** The one place where a disagreement between cache and storage is judged and repaired. */
import { groupBy, zip } from '../lists.ts';
import type { Entry, MessageKey, MessageRecord } from '../model/message.ts';
import { mayReplace } from '../model/trail.ts';
import type { Context } from '../ports/context.ts';
import { contended, UnreadableRecord } from '../ports/errors.ts';
import type { Found } from '../ports/storage.ts';

/** Replacing a generation takes three: drop, index, recheck. */
const MAX_ROUNDS = 6;

/** What the cache held for a key, a moment ago. */
export interface Sighting {
  key: MessageKey;
  entry: Entry | undefined;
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
  if (!mayReplace(entry.state, record.state) || entry.revision > record.revision) return 'adopt';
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

/** An entry that has moved on since it was seen is left to its next pull. */
async function adopt({ cache }: Context, views: View[]): Promise<void> {
  if (views.length === 0) return;
  const outcomes = await cache.adopt(
    views.map(({ entry, record }) => ({ seen: entry as Entry, record: record as MessageRecord })),
  );
  for (const [view, { applied, entry }] of zip(views, outcomes)) {
    view.entry = entry;
    view.repaired ||= applied;
  }
}

/** Returns the views that need another look: those where a later generation is about. */
async function drop({ cache }: Context, views: View[]): Promise<View[]> {
  if (views.length === 0) return [];
  const outcomes = await cache.drop(views.map(({ entry }) => entry as Entry));
  for (const [view, { applied, entry }] of zip(views, outcomes)) {
    view.entry = entry;
    view.repaired ||= applied;
  }
  return views.filter(({ entry, record }) => entry || record);
}

/** Returns the views that need another look: what was inserted may have been removed meanwhile. */
async function index({ cache }: Context, views: View[]): Promise<View[]> {
  if (views.length === 0) return [];
  const { outcomes } = await cache.index(views.map(({ record }) => record as MessageRecord));
  const unsure: View[] = [];
  for (const [view, { applied, entry }] of zip(views, outcomes)) {
    view.entry = entry;
    view.repaired = true;
    if (applied || entry?.generation !== readable(view.record)?.generation) unsure.push(view);
  }
  return unsure;
}
