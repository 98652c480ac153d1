/** Runs handlers, each from its start to its settle, and counts how they went. */

import { DeckardError } from '../errors.ts';
import { MAX_TIMER_MS } from '../options.ts';
import { steadyNowMs } from '../pause.ts';
import type { Delivery } from '../types.ts';
import type { Gate } from './gate.ts';
import { JobRecord } from './job.ts';
import type { Lease, Leases } from './leases.ts';
import type { Handler, WorkerSettings } from './options.ts';
import type { Report } from './reporter.ts';
import type { Settler } from './settler.ts';
import { failure, HAND_BACK, type Verdict } from './verdicts.ts';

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
}

interface RunningHandler {
  /** By the steady clock. */
  startedAtMs: number;
  /** Each of these settles in the handler's place, and then aborts its signal with the error. */
  handBack(error: DeckardError): void;
  fail(error: DeckardError): void;
}

export class Runner<Payload> {
  readonly summary: WorkerSummary = { settled: 0, failed: 0, lost: 0 };

  readonly #parts: RunnerParts<Payload>;
  readonly #running = new Map<Lease, RunningHandler>();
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

  /** Their messages are released, since they are not at fault. But one that started by `tooSlowIfByMs` has failed. */
  abortHandlers(tooSlowIfByMs = -Infinity): void {
    const stopped = new DeckardError(
      'lease_lost',
      'the worker stopped before the handler finished',
    );
    const tooSlow = new DeckardError(
      'handler_timeout',
      "the function's timeout is too short for the handler",
    );
    for (const { startedAtMs, handBack, fail } of this.#running.values()) {
      if (startedAtMs <= tooSlowIfByMs) fail(tooSlow);
      else handBack(stopped);
    }
  }

  /** Returns whether a pull carried the verdict. */
  async #handleAndSettle(
    message: Delivery<Payload>,
    lease: Lease,
    leaveGate: () => void,
  ): Promise<boolean> {
    const { leases, settler, report, onProgress } = this.#parts;
    const overdueTimer = this.#reportWhenOverdue(lease, leaveGate);
    const verdict = await this.#handle(message, lease);
    clearTimeout(overdueTimer);
    this.#running.delete(lease);
    leases.stopExtending(lease);
    onProgress();
    let wasCarried = false;
    const error = await settler.settle(lease, verdict, {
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
    const record = new JobRecord(onReturn, {
      abort: lease.abort,
      save: (breakpoint) => leases.save(lease, breakpoint),
      report: (error) => report(error, lease.key),
    });
    return new Promise((resolve) => {
      let isOver = false;
      const end = (verdict?: Verdict): void => {
        isOver = true;
        clearTimeout(timer);
        resolve(record.end(verdict));
      };
      const endWithError = (error: unknown): void => {
        if (isOver) return;
        this.#countFailure(error, lease);
        end(failure(error));
      };
      const fail = (error: DeckardError): void => {
        endWithError(error);
        lease.abort.abort(error);
      };
      const handBack = (error: DeckardError): void => {
        end(HAND_BACK);
        lease.abort.abort(error);
      };
      const timeOut = (): void =>
        fail(new DeckardError('handler_timeout', `the handler ran past timeoutMs (${timeoutMs})`));
      const timer = timeoutMs === undefined ? undefined : setTimeout(timeOut, timeoutMs);
      this.#running.set(lease, { startedAtMs: steadyNowMs(), handBack, fail });
      const run = async (): Promise<void> => record.noteReturn(await handler(message, record.job));
      run().then(() => end(), endWithError);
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
