/** One delivery, as its handler sees it. */
import { LIMITS } from '#contract/limits';
import type { SettleCall } from '../settle-batcher.ts';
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
  /** `reason` is text, or an error. */
  deadLetter(reason: unknown, options?: SettleOptions): void;
  /** Saves a breakpoint now. Rejects if it is not known to be saved. */
  save(breakpoint: string): Promise<void>;
}

export interface Verdict {
  call: SettleCall;
  fields: Omit<Settle, 'queue' | 'id' | 'receipt'>;
}

export const AGAIN: Verdict = { call: 'ack-batch', fields: {} };

function reasonOf(error: unknown): string {
  const reason = error instanceof Error ? error.message || error.name : String(error);
  return reason.slice(0, LIMITS.reasonBytes);
}

export const failure = (error: unknown): Verdict => ({
  call: 'nack-batch',
  fields: { reason: reasonOf(error) },
});

export function createJob(
  signal: AbortSignal,
  save: Job['save'],
  onVerdict: (verdict: Verdict) => void,
): Job {
  // The copy makes a value that JSON cannot hold throw here, in the handler that gave it.
  const give = (call: Verdict['call'], fields: Verdict['fields']): void =>
    onVerdict({ call, fields: JSON.parse(JSON.stringify(fields)) });
  // To the API 0 means "not given", so a score of 0 goes as -1, and no delay as 1 ms.
  const requeue =
    (call: Verdict['call']) =>
    ({ afterMs, score, ...fields }: RequeueOptions = {}): void =>
      give(call, {
        ...fields,
        score: score === 0 ? -1 : score,
        lockMs: afterMs === undefined ? undefined : Math.max(afterMs, 1),
      });
  return {
    signal,
    save,
    done: (options) => give('ack-batch', { ...options, removeMessage: true }),
    again: requeue('ack-batch'),
    retry: requeue('nack-batch'),
    deadLetter: (reason, options) =>
      give('nack-batch', { ...options, reason: reasonOf(reason), deadLetter: true }),
  };
}
