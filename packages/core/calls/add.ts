import { LIMITS, type Reply, type Request } from '#contract';
import { store } from '../consistency/store.ts';
import { chunks } from '../lists.ts';
import { expiryOf, firstState, timingOf } from '../model/defaults.ts';
import { keyText, TOKEN_LENGTH, toContent } from '../model/message.ts';
import { note } from '../notes.ts';
import type { Context } from '../ports/context.ts';
import type { Addition } from '../ports/storage.ts';
import { helpRebuildIfPossible } from '../recovery/rebuild.ts';

export async function add(context: Context, request: Request<'add'>): Promise<Reply<'add'>> {
  let createdCount = 0;
  let isRecovered = true;
  for (const additions of chunks(toAdditions(context, request), LIMITS.batchItems)) {
    const { created, recovered } = await store(context, additions);
    note(context, 'INSERT_CACHE', additions, (addition) => ({
      reason: created.has(addition) ? undefined : addition.reschedule ? 'reschedule' : 'update',
    }));
    createdCount += created.size;
    isRecovered &&= recovered;
  }
  if (!isRecovered) await helpRebuildIfPossible(context);
  return { created_count: createdCount, updated_count: request.messages.length - createdCount };
}

/** One addition per message: the same id again is folded in as the update that it would be. */
function toAdditions(context: Context, { messages }: Request<'add'>): Addition[] {
  const nowMs = context.now();
  const additions = new Map<string, Addition>();
  for (const message of messages) {
    const key = keyText(message);
    const earlier = additions.get(key);
    additions.set(key, {
      queue: message.queue,
      id: message.id,
      generation: context.token(TOKEN_LENGTH),
      addedAtMs: nowMs,
      expiresAtMs: expiryOf(message, nowMs),
      content: toContent(message, earlier?.content),
      reschedule: message.reschedule ? timingOf(message, nowMs) : earlier?.reschedule,
      state: earlier?.state ?? firstState(message, nowMs),
    });
  }
  return [...additions.values()];
}
