/** Keeps the leases of the deliveries that a worker holds, and aborts a handler before its lease ends. */

import { batchesOf } from '../batches.ts';
import type { CallOptions, Connection } from '../connection.ts';
import { DeckardError } from '../errors.ts';
import { pause, steadyNowMs } from '../pause.ts';
import type { Place } from './bell.ts';

/** Shares of a lease's length: when it is extended, when a failed extend is tried again, and when it is given up. */
const EXTEND_AFTER = 1 / 3;
const RETRY_AFTER = 1 / 10;
const GIVE_UP_AFTER = 9 / 10;

export interface LeaseKey {
  queue: string;
  id: string;
  receipt: string;
}

export interface Lease {
  key: LeaseKey;
  abort: AbortController;
  /** When, by the steady clock, the pull or the last extend was sent. That is never after the service began the lease. */
  sinceMs: number;
  giveUpTimer?: ReturnType<typeof setTimeout>;
  onLost?(): void;
}

export const keyOf = ({ queue, id, receipt }: LeaseKey): LeaseKey => ({ queue, id, receipt });

const lost = (why: string): DeckardError => new DeckardError('lease_lost', why);

export class Leases {
  readonly #connection: Connection;
  readonly #leaseMs: number;
  readonly #place: Place | undefined;
  readonly #held = new Set<Lease>();
  readonly #closing = new AbortController();
  readonly #heartbeat: Promise<void>;

  constructor(
    connection: Connection,
    leaseMs: number,
    onError: (error: unknown) => void,
    place?: Place,
  ) {
    this.#place = place;
    this.#connection = connection;
    this.#leaseMs = leaseMs;
    this.#heartbeat = this.#keepExtending(onError);
  }

  hold(delivery: LeaseKey, sinceMs: number): Lease {
    const lease: Lease = { key: keyOf(delivery), abort: new AbortController(), sinceMs };
    this.#held.add(lease);
    this.#markRenewed(lease, sinceMs);
    return lease;
  }

  /** Whether a lease whose pull was sent at `sinceMs` is still worth starting a handler on. */
  hasTimeLeft(sinceMs: number): boolean {
    return steadyNowMs() < sinceMs + this.#leaseMs * GIVE_UP_AFTER;
  }

  stopExtending(lease: Lease): void {
    this.#held.delete(lease);
    clearTimeout(lease.giveUpTimer);
  }

  async save(lease: Lease, breakpoint: string): Promise<void> {
    const [isKept] = await this.#extend([lease], { breakpoint }, { signal: this.#closing.signal });
    if (!isKept) throw lost('the lease is lost, so the breakpoint was not saved');
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#heartbeat;
  }

  async #keepExtending(onError: (error: unknown) => void): Promise<void> {
    const { signal } = this.#closing;
    // Extends are not awaited in turn, since one that hangs must not hold up the next.
    const underWay = new Set<Promise<unknown>>();
    // An extend also renews the place, which may end long before a lease does.
    const termMs = this.#place?.termMs ?? this.#leaseMs;
    while (!signal.aborted) {
      await pause(termMs * RETRY_AFTER, signal);
      const dueMs = steadyNowMs() - termMs * EXTEND_AFTER;
      const due = [...this.#held].filter(({ sinceMs }) => sinceMs <= dueMs);
      for (const leases of batchesOf(due, ({ key }) => key)) {
        const extending = this.#extend(leases, {}, { signal, retries: 0 })
          .catch((error: unknown) => signal.aborted || onError(error))
          .finally(() => underWay.delete(extending));
        underWay.add(extending);
      }
    }
    await Promise.all(underWay);
  }

  async #extend(
    leases: Lease[],
    fields: { breakpoint?: string },
    options: CallOptions,
  ): Promise<boolean[]> {
    const sentAtMs = steadyNowMs();
    const messages = leases.map(({ key }) => ({ ...key, ...fields }));
    const { results } = await this.#connection.call(
      'extend',
      { messages, ackDeadlineMs: this.#leaseMs, worker: this.#place?.claim('busy') },
      options,
    );
    return leases.map((lease, index) => {
      const isKept = results[index]?.success === true;
      // An extend that arrives after the delivery's settle is refused, but no lease was lost.
      if (!this.#held.has(lease)) return isKept;
      if (isKept) this.#markRenewed(lease, Math.max(sentAtMs, lease.sinceMs));
      else this.#giveUp(lease, 'the lease is lost');
      return isKept;
    });
  }

  #markRenewed(lease: Lease, sinceMs: number): void {
    lease.sinceMs = sinceMs;
    clearTimeout(lease.giveUpTimer);
    lease.giveUpTimer = setTimeout(
      () => this.#giveUp(lease, 'the lease could not be extended'),
      sinceMs + this.#leaseMs * GIVE_UP_AFTER - steadyNowMs(),
    );
  }

  #giveUp(lease: Lease, why: string): void {
    this.stopExtending(lease);
    lease.abort.abort(lost(why));
    lease.onLost?.();
  }
}
