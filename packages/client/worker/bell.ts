/** What a worker that a bell has started tells the service, so that it knows whom else to ring for. */
import type { Connection } from '../connection.ts';
import type { RequestOf } from '../types.ts';
import type { WorkerSettings } from './options.ts';

/** How long the last request may take. If it fails, the place expires by itself. */
export const LEAVE_MS = 1000;

/** However long its leases are, a worker renews its place as if they were no longer than this. */
const LONGEST_TERM_MS = 60_000;

/** The share of a term for which a place lasts. That outlasts several failed renewals. */
const PLACE_SHARE = 3 / 4;

export interface Bell {
  dueAtMs: number;
  /** SQS delays by whole seconds. This is the rest. */
  waitMs: number;
  windowMs: number;
}

type WorkerField = NonNullable<RequestOf<'pull'>['worker']>;
export type WorkerState = NonNullable<WorkerField['state']>;

/** Undefined for any other event, such as a schedule's. */
export function bellIn(event: unknown): Bell | undefined {
  const [record] = Object(event).Records ?? [];
  try {
    const { due_at_ms: dueAtMs, wait_ms: waitMs, window_ms: windowMs } = JSON.parse(record.body);
    return [dueAtMs, waitMs, windowMs].every(Number.isSafeInteger)
      ? { dueAtMs, waitMs, windowMs }
      : undefined;
  } catch {
    return undefined;
  }
}

/** One invocation's place among its queue's workers. */
export class Place {
  /** The place is renewed as often as a lease of this length would be. */
  readonly termMs: number;

  readonly #worker: WorkerField;
  readonly #settings: WorkerSettings;
  #isHeld = false;

  constructor({ dueAtMs }: Bell, settings: WorkerSettings) {
    this.termMs = Math.min(settings.leaseMs, LONGEST_TERM_MS);
    this.#worker = {
      id: crypto.randomUUID(),
      bellAtMs: dueAtMs,
      concurrency: settings.concurrency,
      placeMs: this.termMs * PLACE_SHARE,
    };
    this.#settings = settings;
  }

  /** For a pull or an extend, either of which takes the place or renews it, unless it is leaving. */
  claim(state: WorkerState): WorkerField {
    this.#isHeld = true;
    return { ...this.#worker, state };
  }

  /** The service takes the place back when an idle worker's pull is empty. */
  noteGivenUp(): void {
    this.#isHeld = false;
  }

  /** For a worker that stops while there may be work, which another is then rung for. */
  async leave(connection: Connection): Promise<void> {
    if (!this.#isHeld) return;
    const { queue, queuePrefix } = this.#settings;
    const worker = { ...this.#worker, state: 'leaving' } as const;
    await connection.call(
      'pull',
      { queue, queuePrefix, worker },
      { retries: 0, timeoutMs: LEAVE_MS },
    );
  }
}
