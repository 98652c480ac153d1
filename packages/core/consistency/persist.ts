/** Carries a step that the cache has taken through to storage, and finds out what became of it. */
import { moveToLog } from '../dead-letters/move.ts';
import { groupBy, zip } from '../lists.ts';
import { type Entry, keyText, type MessageRecord } from '../model/message.ts';
import { areTooFarApart, descendsFrom } from '../model/trail.ts';
import type { Context } from '../ports/context.ts';
import { UnreadableRecord } from '../ports/errors.ts';
import type { Found } from '../ports/storage.ts';
import { reconcile, sightingOf } from './reconcile.ts';

export type Fate =
  /** Storage holds the step, or one that came from it. */
  | 'saved'
  /** The message was to be removed, or moved to the dead-letter log, and now is. */
  | 'removed'
  /** Someone else removed the message first. */
  | 'gone'
  /** Storage holds a step that the cache had forgotten. This one will never count. */
  | 'overruled'
  | 'unknown';

/** Deletes the entries marked for removal, moves the dying, saves the others. Keyed by `keyText`. */
export async function persist(context: Context, entries: Entry[]): Promise<Map<string, Fate>> {
  const fates = new Map<string, Fate>();
  const ways = groupBy(entries, ({ phase }) => {
    if (phase === 'removing') return finishRemovals;
    return phase === 'dying' ? finishMoves : save;
  });
  await Promise.all([...ways].map(([carry, group]) => carry(context, group, fates)));
  return fates;
}

async function finishMoves(
  context: Context,
  entries: Entry[],
  fates: Map<string, Fate>,
): Promise<void> {
  const { moved, held, doubtful } = await moveToLog(context, entries);
  for (const entry of moved) fates.set(keyText(entry), 'removed');
  // Wakes those that were rescheduled by an add that has not reached the cache.
  await reconcile(context, doubtful.map(sightingOf));
  await save(context, [...held, ...doubtful], fates);
  if (held.length > 0) await context.cache.hold(held);
}

async function save(context: Context, entries: Entry[], fates: Map<string, Fate>): Promise<void> {
  if (entries.length === 0) return;
  const doubtful: Entry[] = [];
  for (const [entry, isSaved] of zip(entries, await context.storage.saveStates(entries))) {
    if (isSaved) fates.set(keyText(entry), 'saved');
    else doubtful.push(entry);
  }
  const views = await reconcile(context, doubtful.map(sightingOf));
  for (const [entry, { record }] of zip(doubtful, views)) {
    fates.set(keyText(entry), fateOf(entry, record));
  }
}

async function finishRemovals(
  context: Context,
  entries: Entry[],
  fates: Map<string, Fate>,
): Promise<void> {
  const results = zip(entries, await context.storage.deleteUnchanged(entries));
  const deleted = results.filter(([, isDeleted]) => isDeleted).map(([entry]) => entry);
  const doubtful = results.filter(([, isDeleted]) => !isDeleted).map(([entry]) => entry);
  if (deleted.length > 0) await context.cache.drop(deleted);
  for (const entry of deleted) fates.set(keyText(entry), 'removed');

  const addedAgain: Entry[] = [];
  const views = await reconcile(context, doubtful.map(sightingOf));
  for (const [entry, { record }] of zip(doubtful, views)) {
    const fate = fateOf(entry, record);
    if (fate === 'gone') fates.set(keyText(entry), 'removed');
    else if (wasAddedAgain(entry, record)) addedAgain.push(entry);
    else fates.set(keyText(entry), fate === 'overruled' ? fate : 'unknown');
  }
  // The add keeps the message, and the settle that asked for its removal counts as a plain one.
  await save(context, addedAgain, fates);
}

function wasAddedAgain(entry: Entry, record: Found<MessageRecord>): boolean {
  return !(record instanceof UnreadableRecord) && (record?.revision ?? 0) > entry.revision;
}

function fateOf({ generation, state }: Entry, record: Found<MessageRecord>): Fate {
  if (record instanceof UnreadableRecord) return 'unknown';
  if (record?.generation !== generation) return 'gone';
  const stored = record.state;
  const isSameSettle =
    state.settledAs !== '' && stored.settledAs === state.settledAs && stored.lease === state.lease;
  if (isSameSettle || descendsFrom(stored, state)) return 'saved';
  return areTooFarApart(state, stored) || descendsFrom(state, stored) ? 'unknown' : 'overruled';
}
