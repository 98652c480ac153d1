import type { Message, Reply, Request } from '#contract';
import { reconcile, repairFor, type Sighting } from '../consistency/reconcile.ts';
import { zip } from '../lists.ts';
import { type Entry, isExpired, receiptOf, TOKEN_LENGTH } from '../model/message.ts';
import { REPLY_BUDGET_BYTES, replyBytes, toMessage } from '../model/reply.ts';
import { leaseMs, pullAmount, pullBounds } from '../model/rules.ts';
import type { Leased } from '../ports/cache.ts';
import type { Context } from '../ports/context.ts';
import { describeError, UnreadableRecord } from '../ports/errors.ts';
import { helpRebuild, helpRebuildIfPossible } from '../recovery/rebuild.ts';

/** A pull that met only stale or expired entries looks again, so as not to seem empty. */
const MAX_LOOKS = 20;

export async function pull(context: Context, request: Request<'pull'>): Promise<Reply<'pull'>> {
  let hasHelped = false;
  for (let look = 1; ; look++) {
    const leased = await context.cache.lease({
      queue: request.queue,
      amount: pullAmount(request.amount),
      ...pullBounds(request, context.now()),
      leaseMs: leaseMs(request.ack_deadline_ms),
      lease: context.token(TOKEN_LENGTH),
      maxBytes: REPLY_BUDGET_BYTES,
    });
    const messages = await deliver(context, leased);
    const mustHelp = !leased.recovered && !hasHelped;
    if (messages.length > 0) {
      if (mustHelp) await helpRebuildIfPossible(context);
      return { messages, next_due_at_ms: leased.nextDueAtMs };
    }

    const mayHideMore = leased.cutShort || leased.entries.length > 0;
    if (mustHelp) {
      await helpRebuild(context);
      hasHelped = true;
    } else if (!mayHideMore || look >= MAX_LOOKS) {
      const isComplete = leased.recovered && !mayHideMore;
      return { messages, next_due_at_ms: isComplete ? leased.nextDueAtMs : leased.nowMs };
    }
  }
}

/** Joins the leased entries to their content, and gives back the leases that are not delivered. */
async function deliver(context: Context, { entries, nowMs }: Leased): Promise<Message[]> {
  if (entries.length === 0) return [];
  try {
    const messages: Message[] = [];
    const stale: Sighting[] = [];
    const withheld: Entry[] = [];
    let bytes = 0;
    for (const [entry, stored] of zip(entries, await context.storage.readMessages(entries))) {
      if (stored instanceof UnreadableRecord) {
        // Left leased, which keeps it out of the way of the messages behind it.
        context.log.error('Passed over an unreadable message', describeError(stored));
        continue;
      }
      const repair = repairFor(entry, stored);
      if (repair) stale.push({ key: entry, entry, holdsLease: repair === 'adopt' });
      if (!stored || repair === 'drop' || repair === 'adopt' || isExpired(stored, nowMs)) {
        withheld.push(entry);
        continue;
      }
      // An add may have changed these since the cache last heard.
      const current = {
        ...entry,
        expiresAtMs: stored.expiresAtMs,
        contentBytes: stored.contentBytes,
      };
      bytes += replyBytes(current);
      if (bytes > REPLY_BUDGET_BYTES && messages.length > 0) withheld.push(entry);
      else messages.push(toMessage(current, stored.content, receiptOf(entry)));
    }
    await reconcile(context, stale);
    await giveBack(context, withheld);
    return messages;
  } catch (error) {
    // Otherwise a short outage of storage would hide these messages for a whole lease.
    await giveBack(context, entries).catch(() => {});
    throw error;
  }
}

async function giveBack({ cache }: Context, entries: Entry[]): Promise<void> {
  if (entries.length === 0) return;
  await cache.release(
    entries.map((entry) => ({ queue: entry.queue, id: entry.id, receipt: receiptOf(entry) })),
  );
}
