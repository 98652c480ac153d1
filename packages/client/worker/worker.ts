import { BATCH_ITEMS, batchesOf } from '../batches.ts';
import type { Connection } from '../connection.ts';
import { DeckardError, hasCode } from '../errors.ts';
import { MAX_TIMER_MS } from '../options.ts';
import { pause } from '../pause.ts';
import { backoffMs } from '../retries.ts';
import type { AnyPayload, Delivery } from '../types.ts';
import { AGAIN, createJob, failure, type Verdict } from './job.ts';
import { type Lease, type LeaseKey, Leases } from './leases.ts';
import {
  type Handler,
  printError,
  settingsOf,
  type WorkerOptions,
  type WorkerSettings,
} from './options.ts';
import { createSettler, type Settler } from './settler.ts';

/** How long a stop waits, after its grace, for the messages of aborted handlers to be nacked. */
export const HAND_BACK_MS = 1000;

/** How long a stop waits for a pull under way: enough for a cold start. */
const MAX_PULL_WAIT_MS = 10_000;

const SHORTEST_SLEEP_MS = 10;

export interface WorkerSummary {
  /** Deliveries whose verdict counted. */
  settled: number;
  /** Handlers that threw, or gave a verdict that the service refused. */
  failed: number;
  /** Deliveries whose verdict did not count, or is not known to. They will come again. */
  lost: number;
}

export class Worker<Payload = AnyPayload> {
  /** Settles once it has stopped. Rejects if the service refuses it for good, as for a wrong token. */
  readonly finished: Promise<WorkerSummary>;

  readonly #connection: Connection;
  readonly #settings: WorkerSettings;
  readonly #handler: Handler<Payload>;
  readonly #leases: Leases;
  readonly #settle: Settler;
  readonly #summary: WorkerSummary = { settled: 0, failed: 0, lost: 0 };
  /** For each running handler, a function that gives a verdict in its place. */
  readonly #running = new Map<Lease, (verdict: Verdict) => void>();
  readonly #unsettled = new Set<Promise<void>>();
  readonly #timers: ReturnType<typeof setTimeout>[] = [];
  readonly #pulling = new AbortController();
  readonly #settling = new AbortController();
  #isStopping = false;
  #isFinished = false;
  #hasPulled = false;
  /** Aborted to end the pull loop's sleep, when there may be something new to do. */
  #wakeUp = new AbortController();

  constructor(connection: Connection, options: WorkerOptions, handler: Handler<Payload>) {
    this.#connection = connection;
    this.#settings = settingsOf(options);
    this.#handler = handler;
    this.#leases = new Leases(connection, this.#settings.leaseMs, (error) => this.#report(error));
    this.#settle = createSettler(
      connection,
      this.#settings.leaseMs,
      this.#settling.signal,
      (error, key) => this.#countFailure(error, key),
    );
    this.finished = this.#run();
  }

  /** Whether the service has ever answered one of its pulls. */
  get hasPulled(): boolean {
    return this.#hasPulled;
  }

  /**
   * Starts no more handlers, and waits for those that are running. After `graceMs`, their signals
   * abort and their messages are nacked.
   */
  stop({ graceMs = Infinity }: { graceMs?: number } = {}): Promise<WorkerSummary> {
    if (this.#isFinished) return this.finished;
    this.#isStopping = true;
    this.#wakeUp.abort();
    const pullMs = Math.max(HAND_BACK_MS, Math.min(graceMs, MAX_PULL_WAIT_MS));
    this.#timers.push(setTimeout(() => this.#pulling.abort(), pullMs));
    if (graceMs + HAND_BACK_MS <= MAX_TIMER_MS) {
      this.#timers.push(
        setTimeout(() => this.#abortHandlers(), graceMs),
        setTimeout(() => this.#settling.abort(), graceMs + HAND_BACK_MS),
      );
    }
    return this.finished;
  }

  async #run(): Promise<WorkerSummary> {
    const { signal } = this.#settings;
    const stop = (): void => void this.stop().catch(() => {});
    signal?.addEventListener('abort', stop);
    this.#isStopping = signal?.aborted ?? false;
    try {
      await this.#pullUntilStopped();
      return this.#summary;
    } finally {
      await Promise.all(this.#unsettled);
      await this.#leases.close();
      this.#isFinished = true;
      for (const timer of this.#timers) clearTimeout(timer);
      signal?.removeEventListener('abort', stop);
    }
  }

  async #pullUntilStopped(): Promise<void> {
    const { concurrency, pollIntervalMs, stopIfIdleMs } = this.#settings;
    let failures = 0;
    let emptyPulls = 0;
    while (!this.#isStopping) {
      this.#wakeUp = new AbortController();
      const { signal: wakeUp } = this.#wakeUp;
      // Unsent verdicts limit pulls too, or they would pile up in an outage.
      const room = Math.min(
        concurrency - this.#running.size,
        3 * concurrency - this.#unsettled.size,
        BATCH_ITEMS,
      );
      if (room <= 0) {
        await pause(pollIntervalMs, wakeUp);
        continue;
      }
      const wasIdle = this.#unsettled.size === 0;
      const pulled = await this.#pull(room);
      failures = pulled ? 0 : failures + 1;
      emptyPulls = pulled?.count ? 0 : emptyPulls + 1;
      if (!pulled) await pause(backoffMs(failures), wakeUp);
      if (!pulled || pulled.count > 0) continue;

      const dueInMs = (pulled.nextDueAtMs ?? Infinity) - Date.now();
      if (wasIdle && stopIfIdleMs !== undefined && dueInMs > stopIfIdleMs) return;
      // If our clock is ahead of the service's, what seems due is not yet.
      const sleepMs = dueInMs > 0 ? dueInMs : SHORTEST_SLEEP_MS * 2 ** emptyPulls;
      await pause(Math.min(Math.max(sleepMs, SHORTEST_SLEEP_MS), pollIntervalMs), wakeUp);
    }
  }

  /** Returns undefined if the pull failed in a way that may be temporary. */
  async #pull(amount: number): Promise<{ count: number; nextDueAtMs: number | null } | undefined> {
    const { queue, queuePrefix, minScore, maxScore, scoreFilter, leaseMs } = this.#settings;
    const request = {
      queue,
      queuePrefix,
      minScore,
      maxScore,
      scoreFilter,
      amount,
      ackDeadlineMs: leaseMs,
    };
    const options = { signal: this.#pulling.signal, retries: 0 };
    const sentAtMs = Date.now();
    try {
      const { messages, nextDueAtMs } = await this.#connection.call('pull', request, options);
      this.#hasPulled = true;
      const unstarted: LeaseKey[] = [];
      for (const message of messages as Delivery<Payload>[]) {
        const { queue, id, receipt } = message;
        if (this.#isStopping || !this.#leases.hasTimeLeft(sentAtMs))
          unstarted.push({ queue, id, receipt });
        else this.#start(message, sentAtMs);
      }
      for (const keys of batchesOf(unstarted))
        await this.#connection.call(
          'release',
          { messages: keys },
          { signal: this.#settling.signal, retries: 0, timeoutMs: MAX_PULL_WAIT_MS },
        );
      return { count: messages.length, nextDueAtMs };
    } catch (error) {
      if (this.#isStopping) return undefined;
      if (!hasCode(error, 'unavailable', 'internal')) throw error;
      this.#report(error);
      return undefined;
    }
  }

  #start(message: Delivery<Payload>, sinceMs: number): void {
    const work = this.#handleAndSettle(message, this.#leases.hold(message, sinceMs)).finally(() => {
      this.#unsettled.delete(work);
      // A settle can make a message deliverable, or lift a limit.
      this.#wakeUp.abort();
    });
    this.#unsettled.add(work);
  }

  async #handleAndSettle(message: Delivery<Payload>, lease: Lease): Promise<void> {
    const verdict = await new Promise<Verdict>((resolve) => {
      this.#running.set(lease, resolve);
      void this.#handle(message, lease).then(resolve);
    });
    this.#running.delete(lease);
    this.#leases.stopExtending(lease);
    this.#wakeUp.abort();
    const error = await this.#settle(lease.key, verdict, this.#leases.endOf(lease));
    this.#summary[error ? 'lost' : 'settled']++;
    if (error) this.#report(error, lease.key);
  }

  async #handle(message: Delivery<Payload>, lease: Lease): Promise<Verdict> {
    let verdict = AGAIN;
    const save = (breakpoint: string): Promise<void> => this.#leases.save(lease, breakpoint);
    try {
      await this.#handler(
        message,
        createJob(lease.abort.signal, save, (given) => {
          verdict = given;
        }),
      );
      return verdict;
    } catch (error) {
      this.#countFailure(error, lease.key);
      return failure(error);
    }
  }

  #abortHandlers(): void {
    const error = new DeckardError('lease_lost', 'the worker stopped before the handler finished');
    for (const [lease, stopWaiting] of this.#running) {
      stopWaiting(failure(error));
      lease.abort.abort(error);
    }
  }

  #countFailure(error: unknown, key: LeaseKey): void {
    this.#summary.failed++;
    this.#report(error, key);
  }

  #report(error: unknown, key?: LeaseKey): void {
    const { onError = printError } = this.#settings;
    try {
      onError(error, key && { queue: key.queue, id: key.id });
    } catch (thrown) {
      printError(thrown);
    }
  }
}
