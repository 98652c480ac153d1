import type { Message, Reply, Request } from '#contract';
import { deliver } from '../consistency/deliver.ts';
import { persist } from '../consistency/persist.ts';
import { waitMs } from '../model/rules.ts';
import { scopeOf } from '../model/settings.ts';
import { count } from '../observing/notes.ts';
import type { Leased, Outlook } from '../ports/cache.ts';
import type { Context } from '../ports/context.ts';
import { describeError } from '../ports/errors.ts';
import { helpRebuild, helpRebuildIfPossible } from '../recovery/rebuild.ts';
import { Leasing } from './leasing.ts';

/** Between the looks of a pull that waits. Each look is billed, on Upstash by the command. */
const FIRST_PAUSES_MS = [100, 300];
const PAUSE_MS = 500;

/** How many looks the first pauses, and locks that end early in a pause, may gain on that pace. */
const EARLY_LOOKS = 2;

/** After a pull has searched more queues for its score bounds than it can get through. */
const LONG_SEARCH_PAUSE_MS = 1000;

/** Time for one more look, even if it runs into an engine's timeout. */
const LOOK_MARGIN_MS = 5000;

interface Look extends Omit<Outlook, 'recovered'> {
  messages: Message[];
}

export async function pull(context: Context, request: Request<'pull'>): Promise<Reply<'pull'>> {
  const startMs = context.now();
  const endMs = startMs + waitMs(request.wait_ms);
  const hasTime = (): boolean => (context.remainingMs?.() ?? Infinity) > LOOK_MARGIN_MS;
  const leasing = new Leasing(context, request, endMs === startMs);
  let latest = await look(context, leasing);
  for (let looks = 1; latest.messages.length === 0 && context.now() < endMs && hasTime(); looks++) {
    const nowMs = context.now();
    const untilDueMs = (latest.nextDueAtMs ?? Infinity) - latest.nowMs;
    const wantedMs = nowMs + Math.min(FIRST_PAUSES_MS[looks - 1] ?? PAUSE_MS, untilDueMs);
    const allowedMs = startMs + (looks - 1 - EARLY_LOOKS) * PAUSE_MS;
    await context.sleep(Math.max(1, Math.min(Math.max(wantedMs, allowedMs), endMs) - nowMs));
    if (!hasTime()) break;
    latest = await look(context, new Leasing(context, request, false));
  }
  if (latest.messages.length === 0 && !leasing.wasCounted) {
    await count(context, [[scopeOf(request).name, { empty_pull: 1 }]]);
  }
  return { messages: latest.messages, next_due_at_ms: latest.nextDueAtMs };
}

/** One that met only stale or expired entries tries again, so as not to seem empty. */
async function look(context: Context, leasing: Leasing): Promise<Look> {
  for (let hasHelped = false; ; ) {
    const leased = await leasing.next();
    const [messages] = await Promise.all([deliver(context, leased), retire(context, leased)]);
    const { nowMs, nextDueAtMs, recovered } = leased;
    const mustHelp = !recovered && !hasHelped;
    if (messages.length > 0) {
      if (mustHelp) await helpRebuildIfPossible(context);
      return { messages, nowMs, nextDueAtMs };
    }

    const mayHideMore = !leased.isComplete || leased.entries.length > 0;
    if (mustHelp) {
      await helpRebuild(context);
      hasHelped = true;
    } else if (!mayHideMore || !leasing.hasSteps) {
      const againAtMs = nowMs + (recovered && leasing.isBounded ? LONG_SEARCH_PAUSE_MS : 0);
      return { messages, nowMs, nextDueAtMs: recovered && !mayHideMore ? nextDueAtMs : againAtMs };
    }
  }
}

/** Parks, or moves to the log, what has had its last attempt. The housekeeper finishes if this fails. */
async function retire(context: Context, { spent }: Pick<Leased, 'spent'>): Promise<void> {
  await persist(context, spent).catch((error: unknown) => {
    context.log.warn('Could not retire messages that are out of attempts', describeError(error));
  });
}
