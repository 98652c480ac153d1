import pMap from 'p-map';
import { cutToBytes, type Failure, LIMITS, type Reply, type Request } from '#contract';
import { settleWithSlots } from '../delivery/cron-slots.ts';
import { persist } from '../delivery/persist.ts';
import { appliedEntries, failureOf, refusalOf, stepOnDeliveries } from '../delivery/steps.ts';
import { zip } from '../lists.ts';
import { jitterOf, settleScores, wholeMs } from '../model/defaults.ts';
import { keyText } from '../model/message.ts';
import { labelOf } from '../model/tally.ts';
import { note } from '../notes.ts';
import type { SettleEffects } from '../ports/cache/entries.ts';
import type { Settle } from '../ports/cache/leases.ts';
import type { Context } from '../ports/context.ts';
import type { Deletion } from '../ports/storage.ts';
import { removeOutright } from './remove.ts';

/** An ack has the same fields, less `default_lock_ms`. */
type SettleRequest = Request<'nack'>;
type SettleReply = Reply<'ack'>;

const CONCURRENT_DELETES = 50;

/** Without a receipt, `remove_message` removes in any state, as in Deckard. */
const isOutright = (request: SettleRequest): boolean =>
  request.remove_message === true && request.receipt === undefined;

const refused = (failure: Failure): SettleReply => ({
  success: false,
  failure,
  removal_response: null,
});

const succeeded = (removal: Reply<'remove'> | null): SettleReply => ({
  success: true,
  failure: null,
  removal_response: removal,
});

const removalOf = (count: number): Reply<'remove'> => ({
  cache_removed: count,
  storage_removed: count,
});

function effectsOf(outcome: 'ack' | 'nack', request: SettleRequest): SettleEffects {
  return {
    outcome,
    label: labelOf(request.reason),
    queueLockMs: wholeMs(request.lock_queue_ms),
    prefixLockMs: wholeMs(request.lock_prefix_ms),
  };
}

function noteSettles(context: Context, outcome: 'ack' | 'nack', requests: SettleRequest[]): void {
  note(context, outcome === 'ack' ? 'ACK' : 'NACK', requests, (request) => ({
    reason: request.reason,
    breakpoint: request.breakpoint,
    lock_ms: request.lock_ms,
    lock_until_ms: request.lock_until_ms,
    last_score_subtract: request.score_subtract,
    once: request.receipt,
  }));
  const parked = requests.filter(({ park }) => park);
  note(context, 'PARK', parked, ({ reason, receipt }) => ({ reason, once: receipt }));
}

export async function settle(
  context: Context,
  outcome: 'ack' | 'nack',
  requests: SettleRequest[],
): Promise<SettleReply[]> {
  if (!requests.some(isOutright)) return settleDeliveries(context, outcome, requests);
  // The batch acts in order. Outright removals can still go last, as nothing follows one.
  const removals = new Map<string, SettleRequest>();
  const deliveries: SettleRequest[] = [];
  for (const request of requests) {
    if (removals.has(keyText(request))) continue;
    if (isOutright(request)) removals.set(keyText(request), request);
    else deliveries.push(request);
  }
  const outright = [...removals.values()];
  const replies = new Map([
    ...zip(deliveries, await settleDeliveries(context, outcome, deliveries)),
    ...zip(outright, await removeEach(context, outcome, outright)),
  ]);
  return requests.map(
    (request) =>
      replies.get(request) ??
      (isOutright(request) ? succeeded(removalOf(0)) : refused('not_found')),
  );
}

async function settleDeliveries(
  context: Context,
  outcome: 'ack' | 'nack',
  requests: SettleRequest[],
): Promise<SettleReply[]> {
  const nowMs = context.now();
  const settles = requests.map((request): Settle => {
    // Not spread into the result, which would be most of this call's time.
    const { label, queueLockMs, prefixLockMs } = effectsOf(outcome, request);
    const { scoreIfLocked, scoreIfReady } = settleScores(outcome, request, nowMs);
    const reason = outcome === 'nack' ? (request.reason ?? '') : '';
    return {
      queue: request.queue,
      id: request.id,
      receipt: request.receipt ?? null,
      outcome,
      label,
      queueLockMs,
      prefixLockMs,
      remove: request.remove_message ?? false,
      deadLetter: request.dead_letter ?? false,
      park: request.park ?? false,
      reason,
      lastReason: reason && cutToBytes(reason, LIMITS.lastReasonBytes),
      scoreIfLocked,
      scoreIfReady,
      lockMs: wholeMs(request.lock_ms),
      lockUntilMs: wholeMs(request.lock_until_ms),
      defaultLockMs: wholeMs(request.default_lock_ms),
      jitter: jitterOf(context.random()),
      breakpoint: request.breakpoint ?? null,
    };
  });
  const outcomes = await stepOnDeliveries(context, settles, (batch) =>
    settleWithSlots(context, batch),
  );
  noteSettles(
    context,
    outcome,
    requests.filter((_, index) => outcomes[index]?.applied),
  );
  const entries = appliedEntries(outcomes);
  const results = await persist(context, entries);
  const gone = entries.filter(
    (entry) => entry.phase === 'removing' && results.get(keyText(entry)) === 'removed',
  );
  note(context, 'REMOVE', gone, ({ generation }) => ({ reason: 'REQUEST', once: generation }));

  const removed = new Set<string>();
  return zip(settles, outcomes).map(([item, result]) => {
    const key = keyText(item);
    if (removed.has(key)) return refused('not_found');
    const failure = refusalOf(result, nowMs) ?? failureOf(results.get(key));
    if (failure) return refused(failure);
    if (results.get(key) === 'removed') removed.add(key);
    return succeeded(item.remove ? removalOf(Number(removed.has(key))) : null);
  });
}

/** Each reply has its own counts, and storage counts by the call, so each key is its own call. */
async function removeEach(
  context: Context,
  outcome: 'ack' | 'nack',
  requests: SettleRequest[],
): Promise<SettleReply[]> {
  if (requests.length === 0) return [];
  const deleted = new Map<string, number>();
  const deleteOne = async (key: Deletion): Promise<unknown> =>
    deleted.set(keyText(key), await context.storage.delete([key]));
  const removals = requests.map((request) => ({
    ...request,
    bySettle: effectsOf(outcome, request),
  }));
  const { dropped, spared } = await removeOutright(context, removals, (stored) =>
    pMap(stored, deleteOne, { concurrency: CONCURRENT_DELETES }),
  );
  noteSettles(
    context,
    outcome,
    requests.filter((request) => !spared.has(keyText(request))),
  );
  note(
    context,
    'REMOVE',
    requests.filter((request) => deleted.get(keyText(request))),
    () => ({ reason: 'REQUEST' }),
  );
  await settleDeliveries(
    context,
    outcome,
    requests.filter((request) => spared.has(keyText(request))),
  );
  return requests.map(keyText).map((key) =>
    succeeded({
      cache_removed: Number(dropped.has(key)),
      storage_removed: deleted.get(key) ?? 0,
    }),
  );
}
