import { cutToBytes, LIMITS, type Reply, type Request } from '#contract';
import { storeLongLocks } from '../consistency/locks.ts';
import { persist } from '../delivery/persist.ts';
import { appliedEntries, failureOf, refusalOf, stepOnDeliveries } from '../delivery/steps.ts';
import { leaseMs, wholeMs, workerOf } from '../model/defaults.ts';
import { type Entry, keyText } from '../model/message.ts';
import { STAMP_LENGTH } from '../model/trail.ts';
import { note } from '../notes.ts';
import type { Outcome } from '../ports/cache/entries.ts';
import type { Release } from '../ports/cache/leases.ts';
import type { Context } from '../ports/context.ts';

export async function extend(
  context: Context,
  request: Request<'extend'>,
): Promise<Reply<'extend'>> {
  const { messages, ack_deadline_ms } = request;
  const extensions = messages.map((item) => ({ ...item, breakpoint: item.breakpoint ?? null }));
  const outcomes = await stepOnDeliveries(context, extensions, (batch) =>
    context.cache.leases.extend(
      batch,
      leaseMs(ack_deadline_ms),
      context.token(STAMP_LENGTH),
      workerOf(request),
    ),
  );
  return finish(
    context,
    outcomes,
    extensions.map(({ breakpoint }) => breakpoint !== null),
  );
}

export async function release(
  context: Context,
  { messages }: Request<'release'>,
): Promise<Reply<'release'>> {
  const releases = messages.map(toRelease);
  const isDeferral = releases.map(({ deferral }) => deferral !== undefined);
  const outcomes = await stepOnDeliveries(context, releases, (batch) =>
    context.cache.leases.release(
      batch,
      false,
      isDeferral.includes(true) ? context.token(STAMP_LENGTH) : undefined,
    ),
  );
  const applied = messages.filter((_, index) => outcomes[index]?.applied);
  note(context, 'RELEASE', applied, (message) => {
    const { lock_ms, lock_until_ms, breakpoint, reason, receipt } = message;
    if (!toRelease(message).deferral) return { reason };
    return { signal: 'DEFER', lock_ms, lock_until_ms, breakpoint, reason, once: receipt };
  });
  await storeLongLocks(
    context,
    releases.flatMap(({ queue, deferral }, index) =>
      deferral && outcomes[index]?.applied ? { queue, ...deferral } : [],
    ),
  );
  return finish(context, outcomes, isDeferral);
}

function toRelease(message: Request<'release'>['messages'][number]): Release {
  const { queue, id, receipt, breakpoint = null } = message;
  const locks = {
    lockMs: wholeMs(message.lock_ms),
    lockUntilMs: wholeMs(message.lock_until_ms),
    queueLockMs: wholeMs(message.lock_queue_ms),
    prefixLockMs: wholeMs(message.lock_prefix_ms),
  };
  const isDeferral = breakpoint !== null || Object.values(locks).some(Boolean);
  if (!isDeferral) return { queue, id, receipt };
  const reason = cutToBytes(message.reason ?? '', LIMITS.lastReasonBytes);
  return { queue, id, receipt, deferral: { ...locks, breakpoint, reason } };
}

/** A lease lives in the cache alone: only a breakpoint or a deferral has to reach storage. */
async function finish(
  context: Context,
  outcomes: Outcome[],
  isDurable: boolean[],
): Promise<Reply<'extend'>> {
  const stored = await persist(
    context,
    appliedEntries(outcomes.filter((_, index) => isDurable[index])),
  );
  const nowMs = context.now();
  const failures = outcomes.map(
    (outcome, index) =>
      refusalOf(outcome, nowMs) ??
      (isDurable[index] ? failureOf(stored.get(keyText(outcome.entry as Entry))) : null),
  );
  return { results: failures.map((failure) => ({ success: failure === null, failure })) };
}
