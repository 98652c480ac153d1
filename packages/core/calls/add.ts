import { LIMITS, type Reply, type Request } from '#contract';
import { reconcile } from '../consistency/reconcile.ts';
import { chunks, zip } from '../lists.ts';
import {
  CONTENT_FIELDS,
  type Content,
  isExpired,
  keyText,
  type MessageRecord,
  TOKEN_LENGTH,
} from '../model/message.ts';
import { expiryOf, firstState } from '../model/rules.ts';
import type { Context } from '../ports/context.ts';
import { contended, orThrow } from '../ports/errors.ts';
import type { Addition } from '../ports/storage.ts';
import { helpRebuildIfPossible } from '../recovery/rebuild.ts';

const MAX_PUT_ROUNDS = 5;

export async function add(context: Context, request: Request<'add'>): Promise<Reply<'add'>> {
  let createdCount = 0;
  let isRecovered = true;
  for (const additions of chunks(toAdditions(context, request), LIMITS.batchItems)) {
    const { records, created } = await store(context, additions);
    createdCount += created;
    if (!(await index(context, records))) isRecovered = false;
  }
  if (!isRecovered) await helpRebuildIfPossible(context);
  return { created_count: createdCount, updated_count: request.messages.length - createdCount };
}

/** One addition per message: the same id again is folded in as the update that it would be. */
function toAdditions(context: Context, { messages }: Request<'add'>): Addition[] {
  const nowMs = context.now();
  const additions = new Map<string, Addition>();
  for (const message of messages) {
    const earlier = additions.get(keyText(message));
    const content: Content = earlier?.content ?? {};
    for (const field of CONTENT_FIELDS) {
      if (message[field] !== undefined) content[field] = JSON.stringify(message[field]);
    }
    additions.set(keyText(message), {
      queue: message.queue,
      id: message.id,
      generation: context.token(TOKEN_LENGTH),
      addedAtMs: nowMs,
      expiresAtMs: expiryOf(message, nowMs),
      content,
      state: earlier?.state ?? firstState(message, nowMs),
    });
  }
  return [...additions.values()];
}

async function store(
  context: Context,
  additions: Addition[],
): Promise<{ records: MessageRecord[]; created: number }> {
  const records: MessageRecord[] = [];
  let created = 0;
  let waiting = additions;
  for (let round = 0; waiting.length > 0; round++) {
    if (round === MAX_PUT_ROUNDS) throw contended();
    if (round > 0) await deleteExpired(context, waiting);
    const results = zip(waiting, await context.storage.put(waiting));
    waiting = [];
    for (const [addition, result] of results) {
      if (result.outcome === 'blocked') waiting.push(addition);
      else if (result.record) records.push(orThrow(result.record));
      if (result.outcome === 'created') created++;
    }
  }
  return { records, created };
}

/** An expired message counts as absent, swept or not, so it gives way to a new generation. */
async function deleteExpired({ storage }: Context, additions: Addition[]): Promise<void> {
  const expired: MessageRecord[] = [];
  for (const [{ addedAtMs }, found] of zip(additions, await storage.readRecords(additions))) {
    const record = orThrow(found);
    if (record && isExpired(record, addedAtMs)) expired.push(record);
  }
  if (expired.length > 0) await storage.deleteUnchanged(expired);
}

/** Returns whether the cache is whole, rather than waiting to be rebuilt. */
async function index(context: Context, records: MessageRecord[]): Promise<boolean> {
  if (records.length === 0) return true;
  const { outcomes, recovered } = await context.cache.index(records);
  const doubtful = zip(records, outcomes).filter(
    ([record, { applied, entry }]) =>
      // Either generation may be the stale one: only storage can say.
      entry?.generation !== record.generation ||
      // A message that existed had no entry, perhaps because it has just been removed.
      (applied && record.revision > 1),
  );
  await reconcile(
    context,
    doubtful.map(([key, { entry }]) => ({ key, entry })),
  );
  return recovered;
}
