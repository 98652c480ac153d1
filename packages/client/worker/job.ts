/** One delivery, as its handler sees it. */
import type { DeferOptions, RequeueOptions, SettleOptions, VerdictName } from './verdicts.ts';

/**
 * The last verdict that the handler gives, here or as its return value, is sent once it has returned. With
 * none, the run is finished. If it throws, it is `retry()`, with the error's message as the reason.
 */
export interface Job {
  /** Aborts if the lease is lost or about to be, at `timeoutMs`, or when a stop will wait no longer. */
  readonly signal: AbortSignal;
  /** This run is finished. A message that recurs waits for its next time, and any other is removed. */
  done(options?: SettleOptions): void;
  /** Acks, and removes the message, even one that recurs. */
  remove(options?: SettleOptions): void;
  /** Acks. The message comes round again. */
  again(options?: RequeueOptions): void;
  /** Nacks. This counts towards `maxAttempts`. */
  retry(options?: RequeueOptions): void;
  /** Puts this run off, as for a 429. It uses no attempt, and is no failure. Default: for a second. */
  defer(options?: DeferOptions): void;
  /** Nacks, and holds the message back until `runNow` wakes it. `reason` is text, or an error. */
  park(reason: unknown, options?: SettleOptions): void;
  /** `reason` is text, or an error. */
  deadLetter(reason: unknown, options?: SettleOptions): void;
  /** Saves a breakpoint now. Rejects if it is not known to be saved. */
  save(breakpoint: string): Promise<void>;
}

const ABORT = Symbol('abort');
type Abortable = { [ABORT]: AbortController };

/**
 * Node makes a signal when it is first read, which is costly, and most handlers never read it. All jobs share
 * this getter, since one for each would keep its delivery in memory until V8's next full collection.
 */
const LAZY_SIGNAL = {
  enumerable: true,
  configurable: true,
  get(this: Abortable): AbortSignal {
    return this[ABORT].signal;
  },
};

export function jobOf(
  abort: AbortController,
  give: (name: VerdictName, options?: RequeueOptions, cause?: unknown) => void,
  save: Job['save'],
): Job {
  const job: Omit<Job, 'signal'> & Abortable = {
    [ABORT]: abort,
    save,
    done: (options) => give('done', options),
    remove: (options) => give('remove', options),
    again: (options) => give('again', options),
    retry: (options) => give('retry', options),
    defer: (options) => give('defer', options),
    park: (reason, options) => give('park', options, reason),
    deadLetter: (reason, options) => give('dead_letter', options, reason),
  };
  return Object.defineProperty(job, 'signal', LAZY_SIGNAL) as Job & Abortable;
}
