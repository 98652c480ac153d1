/** Runs handlers, each from its start to its settle, and counts how they went. */

import { DeckardError } from '../errors.ts';
import { MAX_TIMER_MS } from '../options.ts';
import type { Delivery } from '../types.ts';
import type { EndlessCycles } from './endless-cycles.ts';
import type { Gate } from './gate.ts';
import { JobRecord } from './job.ts';
import type { Lease, Leases } from './leases.ts';
import type { Handler, WorkerSettings } from './options.ts';
import type { Report } from './reporter.ts';
import type { Settler } from './settler.ts';
import { failure, ON_RETURN, retryDelayMs, type Verdict } from './verdicts.ts';

/** A handler that has run for this many leases may well be stuck. */
export const OVERDUE_LEASES = 10;

/** Unsent verdicts limit pulls too, or they would pile up in an outage. */
const UNSETTLED_PER_HANDLER = 3;

export interface WorkerSummary {
  /** Deliveries whose verdict counted. */
  settled: number;
  /** Handlers that threw, ran past `timeoutMs`, or gave a verdict that the service refused. */
  failed: number;
  /** Deliveries whose verdict did not count, or is not known to. They will come again. */
  lost: number;
}

export interface RunnerParts<Payload> {
  settings: WorkerSettings;
  handler: Handler<Payload>;
  gate: Gate;
  leases: Leases;
  settler: Settler;
  report: Report;
  /** Called when a handler ends, and when a settle does: that can make a message deliverable, or lift a limit. */
  onProgress(): void;
  cycles?: EndlessCycles;
}

export class Runner<Payload> {
  readonly summary: WorkerSummary = { settled: 0, failed: 0, lost: 0 };

  readonly #parts: RunnerParts<Payload>;
  /** For each running handler, a function that gives a verdict in its place. */
  readonly #running = new Map<Lease, (verdict: Verdict) => void>();
  readonly #unsettled = new Set<Promise<void>>();

  constructor(parts: RunnerParts<Payload>) {
    this.#parts = parts;
  }

  /** How many more it can start. */
  get room(): number {
    const { concurrency } = this.#parts.settings;
    return Math.min(
      concurrency - this.#running.size,
      UNSETTLED_PER_HANDLER * concurrency - this.#unsettled.size,
    );
  }

  get running(): number {
    return this.#running.size;
  }

  /** Those that are running, and those whose verdict is on its way. */
  get unsettled(): number {
    return this.#unsettled.size;
  }

  start(message: Delivery<Payload>, lease: Lease): void {
    const leaveGate = this.#parts.gate.enter();
    const work = this.#handleAndSettle(message, lease, leaveGate).then((wasCarried) => {
      const makesRoom = this.room <= 0;
      this.#unsettled.delete(work);
      leaveGate();
      if (makesRoom || !wasCarried) this.#parts.onProgress();
    });
    this.#unsettled.add(work);
  }

  async waitUntilIdle(): Promise<void> {
    await Promise.all(this.#unsettled);
  }

  /** Their messages are nacked with no backoff, since they are not at fault. */
  abortHandlers(): void {
    const error = new DeckardError('lease_lost', 'the worker stopped before the handler finished');
    for (const [lease, end] of this.#running) {
      end({ ...failure(error), backsOff: false });
      lease.abort.abort(error);
    }
  }

  /** Returns whether a pull carried the verdict. */
  async #handleAndSettle(
    message: Delivery<Payload>,
    lease: Lease,
    leaveGate: () => void,
  ): Promise<boolean> {
    const { settings, leases, settler, report, onProgress, cycles } = this.#parts;
    const leasedAtMs = lease.sinceMs;
    // The first release refuses a default lock, and is known by its lack of `timeouts`.
    const defaultLockMs = message.timeouts === undefined ? 0 : retryDelayMs(message.attempt);
    const overdueTimer = this.#reportWhenOverdue(lease, leaveGate);
    const verdict = await this.#handle(message, lease);
    clearTimeout(overdueTimer);
    if (verdict === ON_RETURN.again && !message.schedule)
      cycles?.noteReturn(message, settings.leaseMs, leasedAtMs, report);
    this.#running.delete(lease);
    leases.stopExtending(lease);
    onProgress();
    let wasCarried = false;
    const error = await settler.settle(lease, verdict, {
      defaultLockMs,
      onRefused: (refusal) => this.#countFailure(refusal, lease),
      onCarried() {
        wasCarried = true;
      },
    });
    this.summary[error ? 'lost' : 'settled']++;
    if (error) report(error, lease.key);
    return wasCarried;
  }

  /** Resolves when the handler ends, or when it is waited for no longer. */
  #handle(message: Delivery<Payload>, lease: Lease): Promise<Verdict> {
    const { settings, handler, leases, report } = this.#parts;
    const { timeoutMs, onReturn } = settings;
    const record = new JobRecord(ON_RETURN[onReturn], {
      abort: lease.abort,
      save: (breakpoint) => leases.save(lease, breakpoint),
      report: (error) => report(error, lease.key),
    });
    return new Promise((resolve) => {
      let hasFailed = false;
      const end = (verdict?: Verdict): void => {
        clearTimeout(timer);
        resolve(record.end(verdict));
      };
      const fail = (error: unknown): void => {
        if (!hasFailed) this.#countFailure(error, lease);
        hasFailed = true;
        end(failure(error));
      };
      const timeOut = (): void => {
        const error = new DeckardError(
          'handler_timeout',
          `the handler ran past timeoutMs (${timeoutMs})`,
        );
        fail(error);
        lease.abort.abort(error);
      };
      const timer = timeoutMs === undefined ? undefined : setTimeout(timeOut, timeoutMs);
      this.#running.set(lease, end);
      const run = async (): Promise<void> => void (await handler(message, record.job));
      run().then(() => end(), fail);
    });
  }

  #reportWhenOverdue(lease: Lease, leaveGate: () => void): ReturnType<typeof setTimeout> {
    const { settings, report } = this.#parts;
    const overdueMs = Math.min(OVERDUE_LEASES * settings.leaseMs, MAX_TIMER_MS);
    return setTimeout(() => {
      const message = `the handler has run for ${OVERDUE_LEASES} leases (${overdueMs} ms) and goes on; timeoutMs sets a limit`;
      report(new DeckardError('handler_overdue', message), lease.key);
      // Stuck and without its lease, it has no attempt to lose, and must not keep suspects from running.
      if (lease.abort.signal.aborted) leaveGate();
      else lease.onLost = leaveGate;
    }, overdueMs);
  }

  #countFailure(error: unknown, { key }: Lease): void {
    this.summary.failed++;
    this.#parts.report(error, key);
  }
}
