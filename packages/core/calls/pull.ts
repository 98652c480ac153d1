import type { Message, Reply, Request } from '#contract';
import { persist } from '../consistency/persist.ts';
import { reconcile, repairFor, type Sighting } from '../consistency/reconcile.ts';
import { loadSettings } from '../consistency/settings.ts';
import { zip } from '../lists.ts';
import {
  type Entry,
  isExpired,
  receiptOf,
  type StoredMessage,
  TOKEN_LENGTH,
} from '../model/message.ts';
import { REPLY_BUDGET_BYTES, replyBytes, toMessage } from '../model/reply.ts';
import { leaseMs, pullAmount, pullBounds } from '../model/rules.ts';
import { STAMP_LENGTH } from '../model/trail.ts';
import type { Leased } from '../ports/cache.ts';
import type { Context } from '../ports/context.ts';
import { describeError, UnreadableRecord } from '../ports/errors.ts';
import type { Found } from '../ports/storage.ts';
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
      stamp: context.token(STAMP_LENGTH),
      maxBytes: REPLY_BUDGET_BYTES,
    });
    if (leased.lacksSettings && look < MAX_LOOKS) {
      await loadSettings(context, [request.queue]);
      continue;
    }
    const [messages] = await Promise.all([deliver(context, leased), retire(context, leased)]);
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

/** Parks, or moves to the log, what has had its last attempt. The housekeeper finishes if this fails. */
async function retire(context: Context, { spent }: Leased): Promise<void> {
  await persist(context, spent).catch((error: unknown) => {
    context.log.warn('Could not retire messages that are out of attempts', describeError(error));
  });
}

/** Joins the leased entries to their content, and gives back the leases that are not delivered. */
async function deliver(context: Context, { entries, nowMs }: Leased): Promise<Message[]> {
  if (entries.length === 0) return [];
  try {
    const found = zip(entries, await context.storage.readMessages(entries));
    const { messages, stale, withheld, unreadable } = sortOut(found, nowMs);
    // These stay leased, which keeps them out of the way of the messages behind them.
    for (const record of unreadable) {
      context.log.error('Passed over an unreadable message', describeError(record));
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

interface Sorted {
  messages: Message[];
  stale: Sighting[];
  withheld: Entry[];
  unreadable: UnreadableRecord[];
}

function sortOut(found: [Entry, Found<StoredMessage>][], nowMs: number): Sorted {
  const sorted: Sorted = { messages: [], stale: [], withheld: [], unreadable: [] };
  let bytes = 0;
  for (const [entry, stored] of found) {
    if (stored instanceof UnreadableRecord) {
      sorted.unreadable.push(stored);
      continue;
    }
    const repair = repairFor(entry, stored);
    if (repair) sorted.stale.push({ key: entry, entry, holdsLease: repair === 'adopt' });
    if (!stored || repair === 'drop' || repair === 'adopt' || isExpired(stored, nowMs)) {
      sorted.withheld.push(entry);
      continue;
    }
    // An add may have changed these since the cache last heard.
    const { expiresAtMs, contentBytes } = stored;
    const current = { ...entry, expiresAtMs, contentBytes };
    bytes += replyBytes(current);
    if (bytes > REPLY_BUDGET_BYTES && sorted.messages.length > 0) {
      sorted.withheld.push(entry);
      continue;
    }
    const message = toMessage(current, stored.content, receiptOf(entry));
    if (message instanceof UnreadableRecord) sorted.unreadable.push(message);
    else sorted.messages.push(message);
  }
  return sorted;
}

async function giveBack({ cache }: Context, entries: Entry[]): Promise<void> {
  if (entries.length === 0) return;
  await cache.release(
    entries.map((entry) => ({ queue: entry.queue, id: entry.id, receipt: receiptOf(entry) })),
  );
}
