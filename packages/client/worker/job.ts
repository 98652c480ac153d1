/** One delivery, as its handler sees it. */
import { DeckardError, hasCode } from '../errors.ts';
import { reasonOf } from './reasons.ts';
import {
  type DeferOptions,
  deferral,
  failure,
  type RequeueOptions,
  requeue,
  type SettleOptions,
  type Verdict,
  verdictOf,
} from './verdicts.ts';

/**
 * The last verdict that the handler gives is sent once it has returned. With none, that is the worker's
 * `onReturn`. If it throws, it is `retry()`, with the error's message as the reason.
 */
export interface Job {
  /** Aborts if the lease is lost or about to be, at `timeoutMs`, or when a stop will wait no longer. */
  readonly signal: AbortSignal;
  /** Acks, and removes the message. An update made during this run goes with it, unless that said `reschedule`. */
  done(options?: SettleOptions): void;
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

interface Surroundings {
  abort: AbortController;
  save: Job['save'];
  report(error: unknown): void;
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

/** Makes a handler's job, and keeps what the handler says through it. */
export class JobRecord {
  readonly job: Job;

  readonly #surroundings: Surroundings;
  #given: Verdict;
  #isOver = false;
  #saves: Promise<unknown> = Promise.resolve();
  /** The breakpoint of the latest save, while that is under way. */
  #unsaved: string | undefined;

  constructor(onReturn: Verdict, surroundings: Surroundings) {
    this.#given = onReturn;
    this.#surroundings = surroundings;
    const job: Omit<Job, 'signal'> & Abortable = {
      [ABORT]: surroundings.abort,
      save: (breakpoint) => this.#save(breakpoint),
      done: (options) =>
        this.#give(() => verdictOf('ack-batch', { ...options, removeMessage: true })),
      again: (options) => this.#give(() => requeue('ack-batch', options)),
      retry: (options) => this.#give(() => requeue('nack-batch', options)),
      defer: (options) => this.#give(() => deferral(options)),
      park: (reason, options) =>
        this.#give(() =>
          verdictOf('nack-batch', { ...options, reason: reasonOf(reason), park: true }),
        ),
      deadLetter: (reason, options) =>
        this.#give(() =>
          verdictOf('nack-batch', { ...options, reason: reasonOf(reason), deadLetter: true }),
        ),
    };
    this.job = Object.defineProperty(job, 'signal', LAZY_SIGNAL) as Job & Abortable;
  }

  /** Returns the verdict to send. A save that is still under way would come too late, so it rides along. */
  end(verdict = this.#given): Verdict {
    this.#isOver = true;
    if (typeof this.#unsaved !== 'string') return verdict;
    return { ...verdict, fields: { breakpoint: this.#unsaved, ...verdict.fields } };
  }

  #give(makeVerdict: () => Verdict): void {
    const { abort, report } = this.#surroundings;
    if (this.#isOver) {
      const message = 'a verdict came after its handler had returned; is an await missing?';
      if (!abort.signal.aborted) report(new DeckardError('invalid_argument', message));
      return;
    }
    try {
      this.#given = makeVerdict();
    } catch (error) {
      // A handler that swallows this must not be taken to have asked for another run at once.
      this.#given = failure(error);
      throw error;
    }
  }

  /** Saves go one at a time, so that an older one cannot overtake. One that nobody awaits cannot end the process. */
  #save(breakpoint: string): Promise<void> {
    const { save, report } = this.#surroundings;
    this.#unsaved = breakpoint;
    const saving = this.#saves
      .then(() => {
        if (this.#isOver) throw new DeckardError('lease_lost', 'the delivery is over');
        return save(breakpoint);
      })
      .finally(() => {
        if (this.#unsaved === breakpoint) this.#unsaved = undefined;
      });
    this.#saves = saving.catch((error: unknown) => {
      if (!this.#isOver && !hasCode(error, 'lease_lost')) report(error);
    });
    return saving;
  }
}
