/** Sends a worker's pulls, and tells the failures that may pass from those that end it. */

import type { Connection } from '../connection.ts';
import { isAccessRefusal, isOutage } from '../errors.ts';
import { steadyNowMs } from '../pause.ts';
import type { Delivery, RequestOf } from '../types.ts';
import type { Place, WorkerState } from './bell.ts';
import type { WorkerSettings } from './options.ts';
import type { Report } from './reporter.ts';
import { RiderRefused, type Riders } from './riders.ts';

/** How long access that used to work may be refused, as while a role or a token is being replaced. */
const REFUSAL_PATIENCE_MS = 60_000;

export interface Pulled<Payload> {
  messages: Delivery<Payload>[];
  /** By the steady clock. It is never after the service began the leases. */
  sentAtMs: number;
  /** Until the next lock or lease ends, or a limit lifts. */
  dueInMs: number;
  /** The worker held nothing but what the pull settled. */
  wasIdle: boolean;
  /** False only if the service says that it left no ready message behind. */
  hasMore: boolean;
}

export interface PullerParts {
  connection: Connection;
  settings: WorkerSettings;
  riders: Riders;
  report: Report;
  stopping: AbortSignal;
  place?: Place;
}

export class Puller<Payload> {
  /** When the service first answered, by the steady clock. */
  firstPulledAtMs: number | undefined;

  readonly #parts: PullerParts;
  readonly #request: RequestOf<'pull'>;
  readonly #abandoning = new AbortController();
  #refusedSinceMs: number | undefined;

  constructor(parts: PullerParts) {
    const { queue, queuePrefix, minScore, maxScore, scoreFilter, leaseMs } = parts.settings;
    this.#parts = parts;
    this.#request = { queue, queuePrefix, minScore, maxScore, scoreFilter, ackDeadlineMs: leaseMs };
  }

  /**
   * Carries the verdicts that are waiting. `unsettled` counts all of the worker's deliveries, with those.
   * Returns undefined if the pull failed in a way that may be temporary.
   */
  async pull(
    changes: RequestOf<'pull'>,
    unsettled = Infinity,
    isFinishing = false,
  ): Promise<Pulled<Payload> | undefined> {
    const { connection, riders, place, report, stopping } = this.#parts;
    const options = { signal: this.#abandoning.signal, retries: 0 };
    const sentAtMs = steadyNowMs();
    let state = 'busy' as WorkerState;
    try {
      const reply = await riders.carry(({ acks, nacks }) => {
        if ((acks?.length ?? 0) + (nacks?.length ?? 0) === unsettled)
          state = isFinishing ? 'finishing' : 'idle';
        const request = { ...this.#request, ...changes, acks, nacks, worker: place?.claim(state) };
        return connection.call('pull', request, options);
      });
      this.firstPulledAtMs ??= steadyNowMs();
      this.#refusedSinceMs = undefined;
      const { nextDueAtMs, nowMs, hasMore = true } = reply;
      const messages = reply.messages as Delivery<Payload>[];
      const wasIdle = state !== 'busy';
      if (wasIdle && messages.length === 0) place?.noteGivenUp();
      return { messages, sentAtMs, dueInMs: (nextDueAtMs ?? Infinity) - nowMs, wasIdle, hasMore };
    } catch (error) {
      if (stopping.aborted || error instanceof RiderRefused) return undefined;
      if (!this.#mayPass(error)) throw error;
      report(error);
      return undefined;
    }
  }

  /** Gives up on the pull under way. */
  abandon(): void {
    this.#abandoning.abort();
  }

  #mayPass(error: unknown): boolean {
    if (this.firstPulledAtMs === undefined || !isAccessRefusal(error)) return isOutage(error);
    this.#refusedSinceMs ??= steadyNowMs();
    return steadyNowMs() - this.#refusedSinceMs < REFUSAL_PATIENCE_MS;
  }
}
