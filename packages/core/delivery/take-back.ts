/** Takes back ended leases and locks outside a lease step. */
import { STAMP_LENGTH } from '../model/trail.ts';
import { noteTakenBack } from '../notes.ts';
import type { TakeBackResult, TakenBack } from '../ports/cache/leases.ts';
import type { Context } from '../ports/context.ts';

/** The caller must persist what is out of attempts. */
export async function takeBack(
  context: Context,
  queues: string[],
  phase: TakenBack['from'],
): Promise<TakeBackResult> {
  if (queues.length === 0) return { takenBack: [], outOfAttempts: [] };
  const result = await context.cache.upkeep.takeBack(queues, phase, context.token(STAMP_LENGTH));
  noteTakenBack(context, result.takenBack);
  return result;
}

/** An ended lease keeps its place under `shared_max_in_flight` until it is taken back, and its own queue may not be pulled. */
export async function freeSharedPlaces(context: Context, prefix: string): Promise<TakeBackResult> {
  return takeBack(context, await context.cache.leases.queuesWithEndedLeases(prefix), 'leased');
}
