/** An ack or a nack, as it is asked for and as the cache takes it. */
import { cutToBytes, LIMITS, type Request } from '#contract';
import { jitterOf, settleScores, wholeMs } from '../model/defaults.ts';
import { note } from '../notes.ts';
import type { SettleEffects } from '../ports/cache/entries.ts';
import type { Settle } from '../ports/cache/leases.ts';
import type { Context } from '../ports/context.ts';

type SettleRequest = Request<'ack' | 'nack'> & { default_lock_ms?: number };

export interface Verdict {
  outcome: SettleEffects['outcome'];
  request: SettleRequest;
}

export const verdictsOf = (
  outcome: Verdict['outcome'],
  requests: SettleRequest[] = [],
): Verdict[] => requests.map((request) => ({ outcome, request }));

export function effectsOf({ outcome, request }: Verdict): SettleEffects {
  return {
    outcome,
    label: request.reason_code ?? '',
    queueLockMs: wholeMs(request.lock_queue_ms),
    prefixLockMs: wholeMs(request.lock_prefix_ms),
  };
}

export function toSettles(context: Context, verdicts: Verdict[]): Settle[] {
  const nowMs = context.now();
  return verdicts.map((verdict) => {
    const { outcome, request } = verdict;
    // Not spread into the result, which would be most of this call's time.
    const { label, queueLockMs, prefixLockMs } = effectsOf(verdict);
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
      verdict: request.verdict,
      reason,
      lastReason: reason && cutToBytes(reason, LIMITS.lastReasonBytes),
      scoreIfLocked,
      scoreIfReady,
      lockMs: wholeMs(request.lock_ms),
      lockUntilMs: wholeMs(request.lock_until_ms),
      defaultLockMs: wholeMs(request.default_lock_ms),
      jitter: outcome === 'nack' ? jitterOf(context.random()) : 1,
      breakpoint: request.breakpoint ?? null,
    };
  });
}

export function noteVerdicts(context: Context, verdicts: Verdict[]): void {
  for (const [outcome, signal] of [
    ['ack', 'ACK'],
    ['nack', 'NACK'],
  ] as const) {
    const requests = verdicts
      .filter((each) => each.outcome === outcome)
      .map(({ request }) => request);
    note(context, signal, requests, (request) => ({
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
}
