/** What a worker on Lambda knows of the invocation that it runs in. */
import { steadyNowMs } from '../pause.ts';
import type { Bell } from './bell.ts';

/** Shares of the usable time: how long after the first pull its start lasts, and when that is over at the latest. */
const START_SHARE = 1 / 10;
const LATEST_START_SHARE = 1 / 2;

export class Invocation {
  /** Undefined unless a bell has started it. */
  readonly bell: Bell | undefined;

  readonly #beganAtMs = steadyNowMs();
  readonly #usableMs: number;

  constructor(usableMs: number, bell?: Bell) {
    this.#usableMs = usableMs;
    this.bell = bell;
  }

  /**
   * A handler that started by this time has had all that an invocation can give. It counts from the first pull,
   * which a cold service is slow to answer, but an outage must not make a short run pass for a whole one.
   */
  startEndsAtMs(firstPulledAtMs: number): number {
    return Math.min(
      firstPulledAtMs + this.#usableMs * START_SHARE,
      this.#beganAtMs + this.#usableMs * LATEST_START_SHARE,
    );
  }
}
