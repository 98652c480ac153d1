/** One delivery, as its handler sees it. */
import { DeckardError, hasCode } from '../errors.ts';
import {
  type DeferOptions,
  failure,
  type OnReturn,
  type RequeueOptions,
  type SettleOptions,
  type Verdict,
  verdictNamed,
  verdictOf,
} from './verdicts.ts';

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
  readonly #onReturn: OnReturn | 'returned';
  #given: Verdict | undefined;
  #isOver = false;
  #saves: Promise<unknown> = Promise.resolve();
  /** The breakpoint of the latest save, while that is under way. */
  #unsaved: string | undefined;

  constructor(onReturn: OnReturn | undefined, surroundings: Surroundings) {
    this.#onReturn = onReturn ?? 'returned';
    this.#surroundings = surroundings;
    const job: Omit<Job, 'signal'> & Abortable = {
      [ABORT]: surroundings.abort,
      save: (breakpoint) => this.#save(breakpoint),
      done: (options) => this.#give(() => verdictOf('done', options)),
      remove: (options) => this.#give(() => verdictOf('remove', options)),
      again: (options) => this.#give(() => verdictOf('again', options)),
      retry: (options) => this.#give(() => verdictOf('retry', options)),
      defer: (options) => this.#give(() => verdictOf('defer', options)),
      park: (reason, options) => this.#give(() => verdictOf('park', options, reason)),
      deadLetter: (reason, options) => this.#give(() => verdictOf('dead_letter', options, reason)),
    };
    this.job = Object.defineProperty(job, 'signal', LAZY_SIGNAL) as Job & Abortable;
  }

  /** Obeys what the handler returned, if that has a `verdict`. An empty one gives its options to `onReturn`. */
  noteReturn(returned: unknown): void {
    if (typeof returned !== 'object' || returned === null || !('verdict' in returned)) return;
    const { verdict, ...options } = returned;
    if (verdict !== undefined && verdict !== null)
      this.#give(() => verdictOf(verdictNamed(verdict), options));
    else if (!this.#given) this.#give(() => verdictOf(this.#onReturn, options));
  }

  /** Returns the verdict to send. A save that is still under way would come too late, so it rides along. */
  end(verdict = this.#given ?? verdictOf(this.#onReturn)): Verdict {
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
      // A handler that swallows this must not be taken to have finished its run.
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
