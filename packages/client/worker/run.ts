/** One run of a handler, from its call to the verdict that it ends with. */
import { DeckardError, hasCode } from '../errors.ts';
import { MAX_TIMER_MS } from '../options.ts';
import { type Job, jobOf } from './job.ts';
import type { Lease, Leases } from './leases.ts';
import type { WorkerSettings } from './options.ts';
import { failure, type Verdict, verdictNamed, verdictOf } from './verdicts.ts';

/** A handler that has run for this many leases may well be stuck. */
const OVERDUE_LEASES = 10;

export class Run {
  readonly startedAtMs = performance.now();

  readonly #lease: Lease;
  readonly #leases: Leases;
  readonly #settings: WorkerSettings;
  readonly #timers: ReturnType<typeof setTimeout>[] = [];
  /** Undefined once the run is over. */
  #resolve: ((verdict: Verdict) => void) | undefined;
  #given: Verdict | undefined;
  #saves: Promise<unknown> = Promise.resolve();
  /** The breakpoint of the latest save, while that is under way. */
  #unsaved: string | undefined;

  constructor(lease: Lease, leases: Leases, settings: WorkerSettings) {
    this.#lease = lease;
    this.#leases = leases;
    this.#settings = settings;
  }

  /** Resolves when the handler ends, or when it is waited for no longer. */
  verdictFrom(handle: (job: Job) => unknown): Promise<Verdict> {
    return new Promise((resolve) => {
      this.#resolve = resolve;
      this.#watchTime();
      void this.#call(handle);
    });
  }

  /** Ends the run with this verdict in place of the handler's, and aborts its signal with the error. */
  interrupt(error: DeckardError, verdict = failure(error)): void {
    this.#end(verdict);
    this.#lease.abort.abort(error);
  }

  async #call(handle: (job: Job) => unknown): Promise<void> {
    const job = jobOf(this.#lease.abort, this.#give.bind(this), this.#save.bind(this));
    try {
      const returned = await handle(job);
      if (this.#resolve) this.#end(this.#verdictAfter(returned));
    } catch (error) {
      this.#end(failure(error));
    }
  }

  /** A returned object with a `verdict` is obeyed. If that is empty, its options go to `onReturn`. */
  #verdictAfter(returned: unknown): Verdict {
    const isAnswer = typeof returned === 'object' && returned !== null && 'verdict' in returned;
    const onReturn = this.#settings.onReturn ?? 'returned';
    if (!isAnswer) return this.#given ?? verdictOf(onReturn);
    const { verdict, ...options } = returned;
    if (verdict !== undefined && verdict !== null) return verdictOf(verdictNamed(verdict), options);
    return this.#given ?? verdictOf(onReturn, options);
  }

  /** A save that is still under way would come too late, so the verdict takes its breakpoint along. */
  #end(verdict: Verdict): void {
    const breakpoint = this.#unsaved;
    const isSaving = typeof breakpoint === 'string';
    this.#resolve?.(isSaving ? { ...verdict, fields: { breakpoint, ...verdict.fields } } : verdict);
    this.#resolve = undefined;
    for (const timer of this.#timers) clearTimeout(timer);
  }

  #watchTime(): void {
    const { leaseMs, timeoutMs } = this.#settings;
    const overdueMs = Math.min(OVERDUE_LEASES * leaseMs, MAX_TIMER_MS);
    const reportOverdue = (): void => {
      const message = `the handler has run for ${OVERDUE_LEASES} leases (${overdueMs} ms) and goes on; timeoutMs sets a limit`;
      this.#report(new DeckardError('handler_overdue', message));
    };
    const timeOut = (): void => {
      const message = `the handler ran past timeoutMs (${timeoutMs})`;
      this.interrupt(new DeckardError('handler_timeout', message));
    };
    this.#timers.push(setTimeout(reportOverdue, overdueMs));
    if (timeoutMs !== undefined) this.#timers.push(setTimeout(timeOut, timeoutMs));
  }

  #give(...given: Parameters<typeof verdictOf>): void {
    if (!this.#resolve) {
      const message = 'a verdict came after its handler had returned; is an await missing?';
      if (!this.#lease.abort.signal.aborted)
        this.#report(new DeckardError('invalid_argument', message));
      return;
    }
    try {
      this.#given = verdictOf(...given);
    } catch (error) {
      // A handler that swallows this must not be taken to have finished its run.
      this.#given = failure(error);
      throw error;
    }
  }

  /** Saves go one at a time, so that an older one cannot overtake. One that nobody awaits cannot end the process. */
  #save(breakpoint: string): Promise<void> {
    this.#unsaved = breakpoint;
    const saving = this.#saves
      .then(() => {
        if (!this.#resolve) throw new DeckardError('lease_lost', 'the delivery is over');
        return this.#leases.save(this.#lease, breakpoint);
      })
      .finally(() => {
        if (this.#unsaved === breakpoint) this.#unsaved = undefined;
      });
    this.#saves = saving.catch((error: unknown) => {
      if (this.#resolve && !hasCode(error, 'lease_lost')) this.#report(error);
    });
    return saving;
  }

  #report(error: unknown): void {
    this.#settings.report(error, this.#lease.key);
  }
}
