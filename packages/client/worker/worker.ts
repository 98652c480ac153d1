/** A worker's life: when it pulls, how long it sleeps, and how it stops. */

import { BATCH_ITEMS } from '../batches.ts';
import type { Connection } from '../connection.ts';
import { type NamesOf, refuseUnknown } from '../option-names.ts';
import { MAX_TIMER_MS } from '../options.ts';
import { onAbort, pause } from '../pause.ts';
import { backoffMs } from '../retries.ts';
import type { AnyPayload } from '../types.ts';
import { Place } from './bell.ts';
import { Dispatcher, type PullManner } from './dispatcher.ts';
import { type Gate, PROCESS_GATE } from './gate.ts';
import { Gathering } from './gathering.ts';
import type { Invocation } from './invocation.ts';
import { Leases } from './leases.ts';
import { type Handler, settingsOf, type WorkerOptions, type WorkerSettings } from './options.ts';
import { type Pulled, Puller } from './puller.ts';
import { reporterFor } from './reporter.ts';
import { Runner, type WorkerSummary } from './runner.ts';
import { Settler } from './settler.ts';

/** How long a stop waits, after its grace, for the messages of aborted handlers to be released. */
export const HAND_BACK_MS = 1000;

/** How long a stop waits for a pull under way: enough for a cold start. */
const MAX_PULL_WAIT_MS = 10_000;

const SHORTEST_SLEEP_MS = 10;

/**
 * What is due this soon is waited for by the service, beside the cache. A pull sent when it is due would be
 * late by its journey, and under an even rate limit all such lateness is quota lost.
 */
const NEARLY_DUE_MS = 100;

export interface StopOptions {
  /** How long running handlers may take. Default: as long as they need. */
  graceMs?: number;
}

const STOP_OPTIONS: NamesOf<StopOptions> = { graceMs: true };

export class Worker<Payload = AnyPayload> {
  /** Settles once it has stopped. Rejects if the service refuses it for good, as for a wrong token. */
  readonly finished: Promise<WorkerSummary>;

  /** Each running worker, and the URL of its deployment. */
  static readonly #running = new Map<{ wake(): void }, string>();

  readonly #settings: WorkerSettings;
  readonly #gate: Gate;
  readonly #invocation: Invocation | undefined;
  readonly #puller: Puller<Payload>;
  readonly #leases: Leases;
  readonly #settler: Settler;
  readonly #runner: Runner<Payload>;
  readonly #dispatcher: Dispatcher<Payload>;
  readonly #gathering: Gathering;
  readonly #timers: ReturnType<typeof setTimeout>[] = [];
  readonly #stopping = new AbortController();
  #isFinished = false;
  /** Both in a row. */
  #failedPulls = 0;
  #emptyPulls = 0;
  /** Aborted to end the pull loop's sleep, when there may be something new to do. */
  #wakeUp = new AbortController();

  constructor(
    connection: Connection,
    options: WorkerOptions,
    handler: Handler<Payload>,
    gate = PROCESS_GATE,
    invocation?: Invocation,
  ) {
    const settings = settingsOf(options);
    const bell = invocation?.bell;
    const place = bell && new Place(bell, settings);
    const report = reporterFor(settings.onError);
    const stopping = this.#stopping.signal;
    const leases = new Leases(connection, settings.leaseMs, report, place);
    const settler = new Settler(connection, settings.leaseMs, report);
    const { riders } = settler;
    const puller = new Puller<Payload>({ connection, settings, riders, report, stopping, place });
    const onProgress = (): void => this.wake();
    const runner = new Runner({ settings, handler, gate, leases, settler, report, onProgress });
    this.#dispatcher = new Dispatcher({
      settings,
      gate,
      puller,
      leases,
      runner,
      settler,
      stopping,
    });
    this.#settings = settings;
    this.#gate = gate;
    this.#invocation = invocation;
    this.#puller = puller;
    this.#leases = leases;
    this.#settler = settler;
    this.#runner = runner;
    this.#gathering = new Gathering(bell?.windowMs ?? 0, settings);
    Worker.#running.set(this, connection.url);
    this.finished = this.#run().finally(() => place?.leave(connection).catch(report));
  }

  static wakeAll(url: string): void {
    for (const [worker, itsUrl] of Worker.#running) if (itsUrl === url) worker.wake();
  }

  /** Has it pull now, if it is asleep. */
  wake(): void {
    // The default reason is an exception, whose stack trace would be made for every delivery.
    this.#wakeUp.abort(null);
  }

  /** Whether the service has ever answered one of its pulls. */
  get hasPulled(): boolean {
    return this.#puller.firstPulledAtMs !== undefined;
  }

  /**
   * Starts no more handlers, and waits for those that are running. After `graceMs`, their signals
   * abort and their messages are released, which uses no attempt.
   */
  stop(options: StopOptions = {}): Promise<WorkerSummary> {
    refuseUnknown(options, STOP_OPTIONS);
    const { graceMs = Infinity } = options;
    if (this.#isFinished) return this.finished;
    this.#stopping.abort();
    const pullMs = Math.max(HAND_BACK_MS, Math.min(graceMs, MAX_PULL_WAIT_MS));
    this.#timers.push(setTimeout(() => this.#puller.abandon(), pullMs));
    if (graceMs + HAND_BACK_MS <= MAX_TIMER_MS) {
      this.#timers.push(
        setTimeout(() => this.#abortHandlers(), graceMs),
        setTimeout(() => this.#settler.abandon(), graceMs + HAND_BACK_MS),
      );
    }
    return this.finished;
  }

  #abortHandlers(): void {
    const { firstPulledAtMs = -Infinity } = this.#puller;
    this.#runner.abortHandlers(this.#invocation?.startEndsAtMs(firstPulledAtMs));
  }

  async #run(): Promise<WorkerSummary> {
    const { signal } = this.#settings;
    const stopListening = onAbort(signal, () => void this.stop().catch(() => {}));
    if (signal?.aborted) this.#stopping.abort();
    try {
      await this.#pullUntilStopped();
      return this.#runner.summary;
    } finally {
      await this.#runner.waitUntilIdle();
      await this.#leases.close();
      this.#isFinished = true;
      Worker.#running.delete(this);
      for (const timer of this.#timers) clearTimeout(timer);
      stopListening();
    }
  }

  /** Waits for the running handlers while the window lasts, and keeps their verdicts for the next pull. */
  async #gatherVerdicts(): Promise<void> {
    const stopping = this.#stopping.signal;
    const gather = async (): Promise<void> => {
      while (this.#runner.running > 0 && this.#gathering.leftMs > 0 && !stopping.aborted) {
        this.#wakeUp = new AbortController();
        await this.#sleep(this.#gathering.leftMs);
      }
    };
    await this.#settler.riders.holdDuring(gather(), this.#gathering.leftMs);
  }

  #sleep(ms: number): Promise<void> {
    return pause(ms, this.#wakeUp.signal, this.#stopping.signal);
  }

  async #pullUntilStopped(): Promise<void> {
    const stopping = this.#stopping.signal;
    let manner: PullManner | undefined = {};
    while (manner && !stopping.aborted) {
      this.#wakeUp = new AbortController();
      const room = Math.min(this.#runner.room, BATCH_ITEMS);
      if (!this.#gate.isOpen) await this.#gate.waitUntilOpen(stopping);
      else if (room <= 0) await this.#sleep(this.#settings.pollIntervalMs);
      else if (this.#dispatcher.hasLead) await this.#dispatcher.followLead();
      else manner = await this.#waitAfter(await this.#dispatcher.pull(room, manner));
    }
  }

  /** Waits until it is time for the next pull, and returns how to make it. Undefined ends the worker. */
  async #waitAfter(pulled: Pulled<Payload> | undefined): Promise<PullManner | undefined> {
    const { pollIntervalMs, stopIfIdleMs = Infinity } = this.#settings;
    this.#failedPulls = pulled ? 0 : this.#failedPulls + 1;
    this.#emptyPulls = pulled?.messages.length ? 0 : this.#emptyPulls + 1;
    if (!pulled) {
      await this.#sleep(backoffMs(this.#failedPulls));
      return {};
    }

    const { messages, dueInMs, wasIdle } = pulled;
    this.#gathering.notePull(pulled);
    const hasWork = this.#runner.running + messages.length > 0;
    if (hasWork && this.#gathering.leftMs > 0 && !this.#dispatcher.hasLead) {
      await this.#gatherVerdicts();
      return { isFinishing: this.#gathering.isTooSoon };
    }
    if (dueInMs > 0 && dueInMs <= Math.min(NEARLY_DUE_MS, stopIfIdleMs)) return { waitMs: dueInMs };
    if (messages.length > 0) return {};
    if (wasIdle && dueInMs > stopIfIdleMs) return undefined;

    // Work is said to be due, and yet does not come, while the cache is being rebuilt.
    const sleepMs = dueInMs > 0 ? dueInMs : SHORTEST_SLEEP_MS * 2 ** this.#emptyPulls;
    await this.#sleep(Math.min(Math.max(sleepMs, SHORTEST_SLEEP_MS), pollIntervalMs));
    return {};
  }
}
