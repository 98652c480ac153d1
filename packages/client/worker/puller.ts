/** Sends a worker's pulls, and tells the failures that may pass from those that end it. */

import type { Connection } from '../connection.ts';
import { isAccessRefusal, isOutage } from '../errors.ts';
import { steadyNowMs } from '../pause.ts';
import type { Delivery, RequestOf } from '../types.ts';
import type { Place } from './bell.ts';
import type { WorkerSettings } from './options.ts';
import type { Report } from './reporter.ts';

/** How long access that used to work may be refused, as while a role or a token is being replaced. */
const REFUSAL_PATIENCE_MS = 60_000;

export interface Pulled<Payload> {
  messages: Delivery<Payload>[];
  /** By the steady clock. It is never after the service began the leases. */
  sentAtMs: number;
  /** Until the next lock or lease ends, or a limit lifts. */
  dueInMs: number;
}

export class Puller<Payload> {
  hasPulled = false;

  readonly #connection: Connection;
  readonly #request: RequestOf<'pull'>;
  readonly #report: Report;
  readonly #stopping: AbortSignal;
  readonly #place: Place | undefined;
  readonly #abandoning = new AbortController();
  #refusedSinceMs: number | undefined;

  constructor(
    connection: Connection,
    settings: WorkerSettings,
    report: Report,
    stopping: AbortSignal,
    place?: Place,
  ) {
    this.#place = place;
    const { queue, queuePrefix, minScore, maxScore, scoreFilter, leaseMs } = settings;
    this.#connection = connection;
    this.#request = { queue, queuePrefix, minScore, maxScore, scoreFilter, ackDeadlineMs: leaseMs };
    this.#report = report;
    this.#stopping = stopping;
  }

  /** Returns undefined if the pull failed in a way that may be temporary. */
  async pull(changes: RequestOf<'pull'>, isIdle = false): Promise<Pulled<Payload> | undefined> {
    const request = {
      ...this.#request,
      ...changes,
      worker: this.#place?.claim(isIdle ? 'idle' : 'busy'),
    };
    const options = { signal: this.#abandoning.signal, retries: 0 };
    const sentAtMs = steadyNowMs();
    try {
      const reply = await this.#connection.call('pull', request, options);
      this.hasPulled = true;
      this.#refusedSinceMs = undefined;
      // The first release does not tell its time, which leaves only our own.
      const { messages, nextDueAtMs, nowMs = Date.now() } = reply;
      if (isIdle && messages.length === 0) this.#place?.noteGivenUp();
      const dueInMs = (nextDueAtMs ?? Infinity) - nowMs;
      return { messages: messages as Delivery<Payload>[], sentAtMs, dueInMs };
    } catch (error) {
      if (this.#stopping.aborted) return undefined;
      if (!this.#mayPass(error)) throw error;
      this.#report(error);
      return undefined;
    }
  }

  /** Gives up on the pull under way. */
  abandon(): void {
    this.#abandoning.abort();
  }

  #mayPass(error: unknown): boolean {
    if (!this.hasPulled || !isAccessRefusal(error)) return isOutage(error);
    this.#refusedSinceMs ??= steadyNowMs();
    return steadyNowMs() - this.#refusedSinceMs < REFUSAL_PATIENCE_MS;
  }
}
