/** Brings the cache's entries in line with storage. The other direction is delivery/persist.ts. */

import { groupBy, zip } from '../lists.ts';
import { contended, type Found, readable, UnreadableRecord } from '../model/errors.ts';
import type { Entry, MessageKey, MessageRecord } from '../model/message.ts';
import { descendsFrom } from '../model/trail.ts';
import type { Outcome } from '../ports/cache/entries.ts';
import type { Context } from '../ports/context.ts';

/** Replacing a generation takes three: drop, index, recheck. */
const MAX_ROUNDS = 6;

/** What the cache held for a key, a moment ago. */
export interface Observation {
  key: MessageKey;
  entry: Entry | undefined;
  /** The caller has leased this entry, and will not hand it to a worker. */
  holdsLease?: boolean;
}

/** The entry once repaired, beside the record that it was compared with. */
export interface Comparison extends Observation {
  record: Found<MessageRecord>;
  repaired: boolean;
  /** The record of the first look, if that led to a repair. Later ones may have met other requests' work. */
  firstRepair?: { record: Found<MessageRecord> };
}

export const observationOf = (entry: Entry): Observation => ({ key: entry, entry });

/**
 * Holds only if `record` was read after `entry`. A generation reaches storage before the cache and
 * never returns once deleted, so one that storage lacks by then is gone for good.
 */
export function repairFor(
  entry: Entry | undefined,
  record: Found<MessageRecord>,
): 'drop' | 'index' | 'replace' | undefined {
  if (record instanceof UnreadableRecord) return undefined;
  if (!entry) return record && 'index';
  if (record?.generation !== entry.generation) return 'drop';
  if (!descendsFrom(entry.state, record.state) || entry.revision > record.revision)
    return 'replace';
  return entry.revision < record.revision ? 'index' : undefined;
}

/** Reads storage, brings each entry in line with it, and returns both. No key may come twice. */
export async function repair(context: Context, observations: Observation[]): Promise<Comparison[]> {
  const comparisons = observations.map(
    (seen): Comparison => ({ ...seen, record: undefined, repaired: false }),
  );
  let unsure = comparisons;
  for (let round = 0; unsure.length > 0; round++) {
    if (round === MAX_ROUNDS) throw contended();
    const records = await context.storage.readRecords(unsure.map(({ key }) => key));
    for (const [comparison, record] of zip(unsure, records)) comparison.record = record;
    const repairs = groupBy(unsure, ({ entry, record }) => repairFor(entry, record));
    await replace(context, repairs.get('replace') ?? []);
    unsure = [
      ...(await drop(context, repairs.get('drop') ?? [])),
      ...(await index(context, repairs.get('index') ?? [])),
    ];
    for (const each of round === 0 ? comparisons : [])
      if (each.repaired) each.firstRepair = { record: each.record };
  }
  return comparisons;
}

/** An entry that has moved on since it was seen, or that a worker holds, is left to its next pull. */
async function replace({ cache }: Context, comparisons: Comparison[]): Promise<void> {
  if (comparisons.length === 0) return;
  const outcomes = await cache.entries.replace(
    comparisons.map(({ entry, record, holdsLease = false }) => ({
      seen: entry as Entry,
      record: record as MessageRecord,
      holdsLease,
    })),
  );
  update(comparisons, outcomes);
}

/** Returns the comparisons that need another look: those where a later generation is about. */
async function drop({ cache }: Context, comparisons: Comparison[]): Promise<Comparison[]> {
  if (comparisons.length === 0) return [];
  const outcomes = await cache.entries.drop(comparisons.map(({ entry }) => entry as Entry));
  update(comparisons, outcomes);
  return comparisons.filter(({ entry, record }) => entry || record);
}

/** Returns the comparisons that need another look: what was inserted may have been removed meanwhile. */
async function index({ cache }: Context, comparisons: Comparison[]): Promise<Comparison[]> {
  if (comparisons.length === 0) return [];
  const { outcomes } = await cache.entries.index(
    comparisons.map(({ record }) => record as MessageRecord),
  );
  // Raising an entry's revision is a repair too, though it inserts nothing.
  for (const [comparison, { entry }] of zip(comparisons, outcomes))
    comparison.repaired ||= entry?.revision !== comparison.entry?.revision;
  update(comparisons, outcomes);
  return comparisons.filter(
    ({ entry, record }, position) =>
      outcomes[position]?.applied || entry?.generation !== readable(record)?.generation,
  );
}

function update(comparisons: Comparison[], outcomes: Outcome[]): void {
  for (const [comparison, { applied, entry }] of zip(comparisons, outcomes)) {
    comparison.repaired ||= applied;
    comparison.entry = entry;
    // Whatever lease the entry has by now may be someone else's.
    comparison.holdsLease = false;
  }
}
