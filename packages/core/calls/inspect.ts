import type { Reply, Request } from '#contract';
import { repair, repairFor } from '../consistency/repair.ts';
import { persist } from '../delivery/persist.ts';
import { orThrow } from '../model/errors.ts';
import { type Entry, isExpired, type MessageRecord, rescheduledState } from '../model/message.ts';
import { toMessage } from '../model/reply.ts';
import { scopeOf } from '../model/settings.ts';
import { descendsFrom } from '../model/trail.ts';
import type { Context } from '../ports/context.ts';
import { countAfterHelping } from '../recovery/rebuild.ts';

export async function count(context: Context, request: Request<'count'>): Promise<Reply<'count'>> {
  const { name, level } = scopeOf(request);
  return { count: (await countAfterHelping(context, name || null, level)).count };
}

export async function getById(
  context: Context,
  key: Request<'get-by-id'>,
): Promise<Reply<'get-by-id'>> {
  let [entry] = await context.cache.entries.read([key]);
  if (entry?.phase === 'removing') {
    // "Not found" must stay true, and a mark alone could still be lost or called off.
    await persist(context, [entry]);
    [entry] = await context.cache.entries.read([key]);
  }
  const [stored] = (await context.storage.readMessages([key])).map(orThrow);
  if (repairFor(entry, stored)) entry = (await repair(context, [{ key, entry }]))[0]?.entry;

  const nowMs = context.now();
  if (!stored || isExpired(stored, nowMs)) {
    return { found: false, message: null, human_readable_payload: {} };
  }
  const message = orThrow(toMessage(asOf(nowMs, stored, entry), stored.content, null));
  const texts = Object.entries(message.payload).map(([name, value]) => [
    name,
    JSON.stringify(value),
  ]);
  return { found: true, message, human_readable_payload: Object.fromEntries(texts) };
}

/** The message as the next pull would find it, with state from whichever engine is ahead. */
export function asOf(nowMs: number, record: MessageRecord, cached: Entry | undefined): Entry {
  const entry =
    cached?.generation === record.generation && descendsFrom(cached.state, record.state)
      ? cached
      : undefined;
  const latest = entry?.state ?? record.state;
  const isLeased = entry?.phase === 'leased';
  if (isLeased && entry.dueAtMs > nowMs) {
    return { ...record, state: latest, phase: 'leased', dueAtMs: entry.dueAtMs };
  }
  const state = rescheduledState({ ...record, state: isLeased ? { ...latest, score: 0 } : latest });
  // Only the cache knows that a message waits for the lease of a removed one of its id.
  const isHeld = entry?.phase === 'locked' && entry.dueAtMs > latest.lockedUntilMs;
  const dueAtMs = isHeld ? entry.dueAtMs : state.lockedUntilMs;
  return { ...record, state, phase: dueAtMs > nowMs ? 'locked' : 'ready', dueAtMs };
}
