/**
 * Keeps a woken worker to about two requests a window while work only trickles. It would otherwise settle
 * and pull each time a handler ends, and every request is billed.
 */
import { steadyNowMs } from '../pause.ts';
import type { WorkerSettings } from './options.ts';
import type { Pulled } from './puller.ts';

/** A verdict that waits has a lease that is no longer extended. */
const MAX_LEASE_SHARE = 1 / 10;

export class Gathering {
  readonly #windowMs: number;
  #pulledAtMs = 0;
  #hasBacklog = false;

  constructor(windowMs: number, { pollIntervalMs, leaseMs }: WorkerSettings) {
    this.#windowMs = Math.min(windowMs, pollIntervalMs, leaseMs * MAX_LEASE_SHARE);
  }

  /** A backlog that a limit holds back may wait for any of the deliveries, so it is remembered until all have ended. */
  notePull({ sentAtMs, hasMore, wasIdle }: Pulled<unknown>): void {
    this.#pulledAtMs = sentAtMs;
    this.#hasBacklog = hasMore || (this.#hasBacklog && !wasIdle);
  }

  /** How much longer the next pull may wait for running handlers, to carry their verdicts together. */
  get leftMs(): number {
    return this.#hasBacklog ? 0 : Math.max(0, this.#pulledAtMs + this.#windowMs - steadyNowMs());
  }

  /** Whether another pull would come so soon that a fuller batch is better left to the next bell. */
  get isTooSoon(): boolean {
    return this.leftMs > this.#windowMs / 2;
  }
}
