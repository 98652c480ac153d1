/** An open reader's hold on its saved position: when to commit, and when it has been lost. */

import { pause } from '#contract/pause';
import type { Connection } from './connection.ts';
import { DeckardError, hasCode } from './errors.ts';

const RETRY_MS = 500;

/** With three, two renewals can fail before the lease ends. */
const RENEWALS_PER_LEASE = 3;

export interface LeaseTerms {
  queuePrefix: string;
  token: string;
  position: number;
  /** When, by the steady clock, the request that opened the reader was sent. */
  openedAtMs: number;
  leaseMs: number;
  flushIntervalMs: number;
  beforeCommit?(): Promise<void>;
}

export class ReaderLease {
  /** Everything up to here has been handled. */
  position: number;
  cleanedSegments = 0;
  cleanedEvents = 0;

  readonly #connection: Connection;
  readonly #terms: LeaseTerms;
  readonly #loss = new AbortController();
  readonly #closing = new AbortController();
  readonly #heartbeat: Promise<void>;
  #saved: number;
  #renewedAtMs = 0;
  #renewedAtWallMs = 0;
  #expiry: ReturnType<typeof setTimeout> | undefined;

  constructor(connection: Connection, terms: LeaseTerms) {
    this.#connection = connection;
    this.#terms = terms;
    this.position = terms.position;
    this.#saved = terms.position;
    this.#markRenewed(terms.openedAtMs);
    this.#heartbeat = this.#keepCommitting().catch((error: unknown) => this.#loss.abort(error));
  }

  /** Aborts, with the reason, once another reader may have taken over. */
  get lost(): AbortSignal {
    return this.#loss.signal;
  }

  /** Whether a commit is late, as when a handler never yields to the heartbeat's timer. */
  get isOverdue(): boolean {
    const { leaseMs, flushIntervalMs } = this.#terms;
    // The steady clock may stand still while a machine sleeps, and a commit too many does no harm.
    const sinceMs = Math.max(
      performance.now() - this.#renewedAtMs,
      Date.now() - this.#renewedAtWallMs,
    );
    return sinceMs > Math.min(flushIntervalMs, leaseMs / RENEWALS_PER_LEASE);
  }

  /** Tries again through an outage, for as long as the lease lasts. */
  async retryWhileHeld<T>(
    request: (signal: AbortSignal) => Promise<T>,
    signal = this.lost,
  ): Promise<T> {
    for (;;) {
      signal.throwIfAborted();
      try {
        return await request(signal);
      } catch (error) {
        if (!hasCode(error, 'unavailable')) throw error;
        await pause(RETRY_MS, signal);
      }
    }
  }

  commit(): Promise<void> {
    return this.retryWhileHeld(() => this.#sendCommit(false));
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#heartbeat;
    let tries = 0;
    try {
      await this.retryWhileHeld(() => {
        tries++;
        return this.#sendCommit(true);
      });
    } catch (error) {
      // A try whose answer was lost may have closed the reader.
      const mayBeClosed = tries > 1 && !this.lost.aborted && hasCode(error, 'reader_locked');
      if (!mayBeClosed) throw error;
    } finally {
      clearTimeout(this.#expiry);
    }
  }

  async #keepCommitting(): Promise<void> {
    const { leaseMs, flushIntervalMs } = this.#terms;
    const stopped = AbortSignal.any([this.lost, this.#closing.signal]);
    const renewalDueMs = (): number => this.#renewedAtMs + leaseMs / RENEWALS_PER_LEASE;
    for (;;) {
      await pause(Math.min(flushIntervalMs, renewalDueMs() - performance.now()), stopped);
      if (stopped.aborted) return;
      if (this.position > this.#saved || renewalDueMs() <= performance.now()) await this.commit();
    }
  }

  /** Commits may overlap: the service keeps the highest position. */
  async #sendCommit(close: boolean): Promise<void> {
    const { queuePrefix, token } = this.#terms;
    const { position } = this;
    await this.#terms.beforeCommit?.().catch((error: unknown) => {
      this.#loss.abort(error);
      throw error;
    });
    const sentAtMs = performance.now();
    const request = { queuePrefix, token, position, close };
    const reply = await this.#connection.call('dlq/commit', request, {
      signal: this.lost,
      retries: 0,
    });
    this.cleanedSegments += reply.cleanedSegments;
    this.cleanedEvents += reply.cleanedEvents;
    this.#saved = Math.max(this.#saved, position);
    if (sentAtMs >= this.#renewedAtMs) this.#markRenewed(sentAtMs);
  }

  #markRenewed(sentAtMs: number): void {
    this.#renewedAtMs = sentAtMs;
    this.#renewedAtWallMs = Date.now();
    clearTimeout(this.#expiry);
    this.#expiry = setTimeout(
      () => this.#loss.abort(new DeckardError('reader_locked', 'the lease could not be renewed')),
      sentAtMs + this.#terms.leaseMs - performance.now(),
    );
  }
}
