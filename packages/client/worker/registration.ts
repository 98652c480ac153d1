/** Has the service count a woken worker as running, so that it knows how many more to wake. */
import type { Connection } from '../connection.ts';
import type { RequestOf } from '../types.ts';
import type { WorkerSettings } from './options.ts';

/** How long the last request may take. If it fails, the registration expires by itself. */
export const LEAVE_MS = 1000;

/** However long its leases are, a worker renews its registration as if they were no longer than this. */
const LONGEST_TERM_MS = 60_000;

/** The share of a term for which a registration lasts. That outlasts several failed renewals. */
const TTL_SHARE = 3 / 4;

type WorkerField = NonNullable<RequestOf<'pull'>['worker']>;

export class Registration {
  /** It is renewed as often as a lease of this length would be. */
  readonly termMs: number;
  /** Whether the service may be counting this worker. */
  isCounted = false;

  readonly #worker: WorkerField;

  constructor(wakeUpAtMs: number, { leaseMs, concurrency }: WorkerSettings) {
    this.termMs = Math.min(leaseMs, LONGEST_TERM_MS);
    const placeMs = this.termMs * TTL_SHARE;
    this.#worker = { id: crypto.randomUUID(), bellAtMs: wakeUpAtMs, concurrency, placeMs };
  }

  /** The `worker` field of a pull or an extend, either of which renews the registration. */
  renew(state: WorkerField['state']): WorkerField {
    this.isCounted = true;
    return { ...this.#worker, state };
  }

  /** For a worker that stops while there may be work, for which the service then wakes another. */
  async leave(connection: Connection, { queue, queuePrefix }: WorkerSettings): Promise<void> {
    if (!this.isCounted) return;
    const request = { queue, queuePrefix, worker: this.renew('leaving') };
    await connection.call('pull', request, { retries: 0, timeoutMs: LEAVE_MS });
  }
}
