/** What a worker knows of suspects: messages whose lease ran out, and which may have crashed a process. */
import { BATCH_ITEMS } from '../batches.ts';
import { steadyNowMs } from '../pause.ts';
import type { Delivery } from '../types.ts';
import type { WorkerSettings } from './options.ts';

type Suspect = Pick<Delivery, 'queue' | 'id' | 'score' | 'timeouts'>;

/** Narrows a pull to where a suspect was last seen. */
export interface Lead {
  queue: string;
  queuePrefix: undefined;
  maxScore: number;
}

const LOWEST_POSITIVE_SCORE = 1e-9;

const nameOf = ({ queue, id, timeouts }: Suspect): string => `${queue}\n${id}\n${timeouts}`;

export class Suspects {
  readonly #settings: WorkerSettings;
  /** The score that a suspect had, by its queue. */
  readonly #leads = new Map<string, number>();
  readonly #releasedBefore = new Set<string>();
  #skip = { minScore: 0, untilMs: 0 };

  constructor(settings: WorkerSettings) {
    this.#settings = settings;
  }

  /** A service that does not count timeouts has no suspects. */
  includes({ timeouts = 0 }: Suspect): boolean {
    return timeouts >= this.#settings.isolateAfterTimeouts;
  }

  /**
   * Whether to keep its lease while other handlers finish. If one of those crashes, that costs it an
   * attempt, so this is risked only once. But one that was released and not found again is kept too, or
   * a rate limit, which the release has used up, could keep it from ever running.
   */
  mayWaitLeased(suspect: Suspect): boolean {
    const isFirstTime = suspect.timeouts === this.#settings.isolateAfterTimeouts;
    return isFirstTime || this.#releasedBefore.has(nameOf(suspect));
  }

  noteReleased(suspects: Suspect[]): void {
    if (this.#releasedBefore.size > BATCH_ITEMS) this.#releasedBefore.clear();
    for (const suspect of suspects) {
      this.#releasedBefore.add(nameOf(suspect));
      this.addLead(suspect);
    }
  }

  addLead({ queue, score }: Suspect): void {
    this.#leads.set(queue, score);
  }

  get hasLead(): boolean {
    return this.#leads.size > 0;
  }

  takeLead(): Lead {
    const [queue, score] = this.#leads.entries().next().value as [string, number];
    this.#leads.delete(queue);
    return { queue, queuePrefix: undefined, maxScore: score };
  }

  /** Suspects stand at the front of their queues. While none can run, pulls must look past them. */
  skipForNow(suspects: Suspect[]): void {
    const highest = Math.max(...suspects.map(({ score }) => score));
    this.#skip = {
      minScore: Math.max(highest * (1 + Number.EPSILON), LOWEST_POSITIVE_SCORE),
      untilMs: steadyNowMs() + this.#settings.pollIntervalMs,
    };
  }

  /** The bound that passes over them, if one is in force. */
  get skip(): { minScore: number } | undefined {
    const { minScore, untilMs } = this.#skip;
    return steadyNowMs() < untilMs ? { minScore } : undefined;
  }
}
