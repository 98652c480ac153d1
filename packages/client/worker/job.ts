/** One delivery, as its handler sees it. */
import { LIMITS } from '#contract/limits';
import type { RequestOf } from '../types.ts';

type Settle = RequestOf<'ack'>;

export interface SettleOptions extends Pick<Settle, 'breakpoint' | 'reason' | 'lockQueueMs'> {}

export interface RequeueOptions extends SettleOptions, Pick<Settle, 'score'> {
  /** Default: as the queue's `intervalMs` or `backoffMs` says, or else at once. */
  afterMs?: number;
}

/**
 * The last verdict that the handler gives is sent once it has returned. With none, that is `again()`.
 * If it throws, it is `retry()`, with the error's message as the reason.
 */
export interface Job {
  /** Aborts if the lease is lost or about to be, or a stop will wait no longer. */
  readonly signal: AbortSignal;
  /** Acks, and removes the message. */
  done(options?: SettleOptions): void;
  /** Acks. The message comes round again. */
  again(options?: RequeueOptions): void;
  /** Nacks. This counts towards `maxAttempts`. */
  retry(options?: RequeueOptions): void;
  deadLetter(reason: string, options?: SettleOptions): void;
  /** Saves a breakpoint now. Rejects if it is not known to be saved. */
  save(breakpoint: string): Promise<void>;
}

export interface Verdict {
  call: 'ack-batch' | 'nack-batch';
  fields: Omit<Settle, 'queue' | 'id' | 'receipt'>;
}

export const AGAIN: Verdict = { call: 'ack-batch', fields: {} };

export function failure(error: unknown): Verdict {
  const reason = error instanceof Error ? error.message || error.name : String(error);
  return { call: 'nack-batch', fields: { reason: reason.slice(0, LIMITS.reasonBytes) } };
}

export function createJob(
  signal: AbortSignal,
  save: Job['save'],
  give: (verdict: Verdict) => void,
): Job {
  const requeue =
    (call: Verdict['call']) =>
    ({ afterMs, ...fields }: RequeueOptions = {}): void =>
      give({ call, fields: { ...fields, lockMs: afterMs } });
  return {
    signal,
    save,
    done: (options) => give({ call: 'ack-batch', fields: { ...options, removeMessage: true } }),
    again: requeue('ack-batch'),
    retry: requeue('nack-batch'),
    deadLetter: (reason, options) =>
      give({ call: 'nack-batch', fields: { ...options, reason, deadLetter: true } }),
  };
}
