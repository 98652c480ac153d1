/** How a delivery is to be settled. */
import { DeckardError } from '../errors.ts';
import { toJson } from '../json.ts';
import type { SettleCall } from '../settle-batcher.ts';
import type { RequestOf } from '../types.ts';
import { reasonOf } from './reasons.ts';

type Settle = RequestOf<'ack'>;

export interface SettleOptions extends Pick<Settle, 'breakpoint' | 'reason' | 'lockQueueMs'> {}

export interface RequeueOptions extends SettleOptions, Pick<Settle, 'score'> {
  /** Default: as the queue's `intervalMs` or `backoffMs` says. With neither, `again` is at once and `retry` backs off. */
  afterMs?: number;
}

export interface Verdict {
  call: SettleCall;
  fields: Omit<Settle, 'queue' | 'id' | 'receipt'>;
  /** Whether the worker's own backoff applies, should the queue have none. */
  backsOff?: boolean;
}

const FIRST_BACKOFF_MS = 1000;
const MAX_BACKOFF_MS = 300_000;

/** The first retry is at once. Up to a fifth is taken off the others, as it is off a queue's backoff. */
export function retryDelayMs(attempt: number): number {
  if (attempt < 2) return 0;
  const fullMs = Math.min(FIRST_BACKOFF_MS * 2 ** (attempt - 2), MAX_BACKOFF_MS);
  return Math.ceil(fullMs * (1 - Math.random() / 5));
}

export const ON_RETURN = {
  again: { call: 'ack-batch', fields: {} },
  done: { call: 'ack-batch', fields: { removeMessage: true } },
} satisfies Record<string, Verdict>;

export const failure = (error: unknown): Verdict => ({
  call: 'nack-batch',
  fields: { reason: reasonOf(error) },
  backsOff: true,
});

/** The copy makes a value that JSON cannot carry throw here, in the handler that gave it. */
export function verdictOf(call: SettleCall, { reason, ...rest }: Verdict['fields']): Verdict {
  const fields = { ...rest, reason: reason === undefined ? undefined : reasonOf(reason ?? '') };
  return { call, fields: JSON.parse(toJson(fields)) };
}

export function requeue(call: SettleCall, options?: RequeueOptions): Verdict {
  if (typeof options === 'number') {
    const message = 'give the delay as { afterMs }, not as a bare number';
    throw new DeckardError('invalid_argument', message, { field: 'afterMs' });
  }
  const { afterMs, score, ...rest } = options ?? {};
  // To the API 0 means "not given", so a score of 0 goes as -1, and no delay as 1 ms.
  const lock = afterMs === undefined || afterMs === null ? {} : { lockMs: lockMsOf(afterMs) };
  const verdict = verdictOf(call, { ...rest, ...lock, score: score === 0 ? -1 : score });
  return { ...verdict, backsOff: call === 'nack-batch' };
}

/** Text is taken, as the API takes it: a delay often comes from a header. */
function lockMsOf(afterMs: unknown): number {
  const ms = typeof afterMs === 'string' && afterMs.trim() ? Number(afterMs) : afterMs;
  if (typeof ms === 'number' && Number.isFinite(ms)) return Math.max(ms, 1);
  throw new DeckardError('invalid_argument', 'afterMs must be a finite number', {
    field: 'afterMs',
  });
}
