/** Carries additions to storage and then to the cache. */

import { zip } from '../lists.ts';
import type { Found } from '../model/errors.ts';
import { contended, orThrow, readable, UnreadableRecord } from '../model/errors.ts';
import { type Entry, isExpired, type MessageRecord } from '../model/message.ts';
import type { Context } from '../ports/context.ts';
import type { Addition } from '../ports/storage.ts';
import { repair } from './repair.ts';

const MAX_PUT_ROUNDS = 5;

export interface Stored {
  created: Set<Addition>;
  /** Those that changed nothing. */
  skipped: Set<Addition>;
  /** False if the cache is waiting to be rebuilt. */
  recovered: boolean;
}

/**
 * If one addition fails, those that are known to be stored are indexed before it throws, or they would
 * wait for the patrol.
 */
export async function store(context: Context, additions: Addition[]): Promise<Stored> {
  const records: Found<MessageRecord>[] = [];
  const created = new Set<Addition>();
  const skipped = new Set(additions);
  let recovered: boolean;
  try {
    let waiting = additions;
    for (let round = 0; waiting.length > 0; round++) {
      if (round === MAX_PUT_ROUNDS) throw contended();
      const blocked: Addition[] = [];
      for (const [addition, result] of zip(waiting, await context.storage.put(waiting))) {
        if (result.outcome === 'blocked') {
          if (!addition.onlyIfLive) blocked.push(addition);
          continue;
        }
        records.push(result.record);
        skipped.delete(addition);
        if (result.outcome === 'created') created.add(addition);
      }
      waiting = await deleteExpired(context, blocked);
    }
  } finally {
    recovered = await index(
      context,
      records.flatMap((record) => readable(record) ?? []),
    );
  }
  records.forEach(orThrow);
  return { created, skipped, recovered };
}

/** As `store`, but leaves the messages that exist alone. */
export async function storeNew(context: Context, additions: Addition[]): Promise<Stored> {
  for (const addition of additions) addition.onlyIfNew = true;
  const stored = await store(context, additions);

  // An earlier try may have stored such a message, and crashed before it was indexed.
  const existing = additions.filter((addition) => !stored.created.has(addition));
  const entries = existing.length > 0 ? await context.cache.entries.read(existing) : [];
  await repair(
    context,
    zip(existing, entries).flatMap(([key, entry]) => (entry ? [] : [{ key, entry }])),
  );
  return stored;
}

/**
 * An expired message counts as absent, swept or not, so it gives way to a new generation. Returns
 * the additions to try again.
 */
async function deleteExpired({ storage }: Context, blocked: Addition[]): Promise<Addition[]> {
  if (blocked.length === 0) return [];
  const expired: MessageRecord[] = [];
  const again: Addition[] = [];
  for (const [addition, found] of zip(blocked, await storage.readRecords(blocked))) {
    if (found instanceof UnreadableRecord && addition.onlyIfNew) continue;
    const record = orThrow(found);
    const isLive = record !== undefined && !isExpired(record, addition.addedAtMs);
    if (record && !isLive) expired.push(record);
    if (!(isLive && addition.onlyIfNew)) again.push(addition);
  }
  if (expired.length > 0) await storage.deleteUnchanged(expired);
  return again;
}

async function index(context: Context, records: MessageRecord[]): Promise<boolean> {
  if (records.length === 0) return true;
  const { outcomes, recovered } = await context.cache.entries.index(records);
  const doubtful = zip(records, outcomes).filter(
    ([record, { applied, entry }]) =>
      // Either generation may be the stale one: only storage can say.
      entry?.generation !== record.generation ||
      // A message that existed had no entry, perhaps because it has just been removed.
      (applied && record.revision > 1),
  );
  await repair(
    context,
    doubtful.map(([key, { entry }]) => ({ key, entry })),
  );
  const moved = zip(records, outcomes).filter(([record, { entry }]) => hasNewSlot(entry, record));
  if (moved.length > 0)
    await context.storage.saveStates(moved.map(([, { entry }]) => entry as Entry));
  return recovered;
}

/**
 * A rebuild would also move a waiting message to the first slot of its new schedule, but only as long
 * as no later add has replaced that slot.
 */
const hasNewSlot = (entry: Entry | undefined, record: MessageRecord): boolean =>
  entry?.phase === 'locked' &&
  entry.generation === record.generation &&
  entry.state.slotOf !== record.state.slotOf;
