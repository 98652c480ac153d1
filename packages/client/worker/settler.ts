/** Gathers verdicts into batches, and sees each through an outage. */
import { batchesOf } from '../batches.ts';
import type { Connection } from '../connection.ts';
import { DeckardError, hasCode, itemAtFault } from '../errors.ts';
import { pause } from '../pause.ts';
import { backoffMs } from '../retries.ts';
import { failure, type Verdict } from './job.ts';
import type { Claim } from './leases.ts';

/** A try that hangs holds up every verdict behind it, so it gets this share of a lease, up to a limit. */
const TRY_SHARE = 1 / 4;
const MAX_TRY_MS = 10_000;

export interface Settlement {
  claim: Claim;
  verdict: Verdict;
  /** When the lease ends. After that, a failure is not tried again. */
  untilMs: number;
}

interface Pending extends Settlement {
  /** Null if it counted. */
  resolve(error: unknown): void;
  /** An earlier try may have gone through. */
  isRepeat?: boolean;
}

const requestOf = ({ claim, verdict }: Pending): Claim & Verdict['fields'] => ({
  ...verdict.fields,
  ...claim,
});

export class Settler {
  readonly #connection: Connection;
  readonly #signal: AbortSignal;
  readonly #timeoutMs: number;
  readonly #onRefused: (error: unknown, claim: Claim) => void;
  readonly #waiting: Pending[] = [];
  #isSending = false;

  /** Gives up on all once `signal` aborts. */
  constructor(
    connection: Connection,
    leaseMs: number,
    signal: AbortSignal,
    onRefused: (error: unknown, claim: Claim) => void,
  ) {
    this.#connection = connection;
    this.#timeoutMs = Math.min(leaseMs * TRY_SHARE, MAX_TRY_MS);
    this.#signal = signal;
    this.#onRefused = onRefused;
  }

  /** Resolves with null if it counted, and otherwise with why not. */
  settle(settlement: Settlement): Promise<unknown> {
    return new Promise((resolve) => {
      this.#waiting.push({ ...settlement, resolve });
      if (!this.#isSending) void this.#drain();
    });
  }

  /** What comes while one round is under way makes up the next. */
  async #drain(): Promise<void> {
    this.#isSending = true;
    for (let failures = 0; this.#waiting.length > 0; ) {
      await pause(failures && backoffMs(failures), this.#signal);
      const round = this.#waiting.splice(0);
      const batches = (['ack-batch', 'nack-batch'] as const).flatMap((call) =>
        batchesOf(
          round.filter(({ verdict }) => verdict.call === call),
          requestOf,
        ).map((batch) => this.#send(call, batch)),
      );
      failures = (await Promise.all(batches)).every(Boolean) ? 0 : failures + 1;
    }
    this.#isSending = false;
  }

  /** Returns whether the service answered. */
  async #send(call: Verdict['call'], batch: Pending[]): Promise<boolean> {
    try {
      const options = { signal: this.#signal, retries: 0, timeoutMs: this.#timeoutMs };
      const { results } = await this.#connection.call(
        call,
        { messages: batch.map(requestOf) },
        options,
      );
      for (const [index, pending] of batch.entries()) {
        const why = results[index]?.failure;
        const hasTakenItOut = pending.isRepeat && why === 'not_found';
        pending.resolve(
          why && !hasTakenItOut
            ? new DeckardError('lease_lost', `the settle was refused: ${why}`)
            : null,
        );
      }
      return true;
    } catch (error) {
      const atFault = batch[itemAtFault(error) ?? -1];
      if (atFault) this.#replace(atFault, batch, error);
      else for (const pending of batch) this.#tryAgain(pending, error);
      return atFault !== undefined;
    }
  }

  /** One handler's bad option fails its own delivery, and no other. */
  #replace(atFault: Pending, batch: Pending[], error: unknown): void {
    this.#onRefused(error, atFault.claim);
    atFault.verdict = failure(error);
    this.#waiting.push(...batch);
  }

  #tryAgain(pending: Pending, error: unknown): void {
    const isWorthIt = hasCode(error, 'unavailable', 'internal') && Date.now() < pending.untilMs;
    if (isWorthIt) this.#waiting.push({ ...pending, isRepeat: true });
    else pending.resolve(error);
  }
}
