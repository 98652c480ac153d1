/** Sends a worker's verdicts and releases, and tries each again through an outage until its lease ends. */
import { batchesOf } from '../batches.ts';
import type { Connection } from '../connection.ts';
import { DeckardError, isAccessRefusal, isOutage } from '../errors.ts';
import { pause, steadyNowMs } from '../pause.ts';
import { backoffMs } from '../retries.ts';
import { type Settle, SettleBatcher } from '../settle-batcher.ts';
import { keyOf, type Lease, type LeaseKey } from './leases.ts';
import type { Report } from './reporter.ts';
import { Riders } from './riders.ts';
import { failure, type Verdict } from './verdicts.ts';

/** A try that hangs holds up every verdict behind it, so it gets this share of a lease, up to a limit. */
const TRY_SHARE = 1 / 4;
const MAX_TRY_MS = 10_000;

interface SettleTerms {
  /** The service refused an option that the handler gave. That is then treated as if the handler had thrown. */
  onRefused(error: unknown): void;
  /** A pull has settled it, and so has seen whatever that made deliverable. */
  onCarried(): void;
}

/** The answer to a 429: until it arrives, other workers go on calling. */
const isUrgent = ({ call, fields }: Verdict): boolean =>
  call === 'release' || Boolean(fields.lockQueueMs || fields.lockPrefixMs);

export class Settler {
  readonly riders: Riders;

  readonly #connection: Connection;
  readonly #leaseMs: number;
  readonly #report: Report;
  readonly #abandoning = new AbortController();
  readonly #eachTry: { signal: AbortSignal; timeoutMs: number };
  readonly #batcher: SettleBatcher;

  constructor(connection: Connection, leaseMs: number, report: Report) {
    const { signal } = this.#abandoning;
    this.#connection = connection;
    this.#leaseMs = leaseMs;
    this.#report = report;
    this.#eachTry = { signal, timeoutMs: Math.min(leaseMs * TRY_SHARE, MAX_TRY_MS) };
    this.#batcher = new SettleBatcher(connection, {
      ...this.#eachTry,
      roundsAtOnce: 1,
      gather: async (failedRounds) => {
        await pause(failedRounds && backoffMs(failedRounds), signal);
        await this.riders.waitForPull(signal);
      },
      refusalCodes: ['invalid_argument', 'too_large'],
    });
    this.riders = new Riders(this.#batcher, this.#eachTry.timeoutMs);
  }

  /** Resolves with null if the verdict counted, and otherwise with the error that says why not. */
  settle({ key, sinceMs }: Lease, given: Verdict, terms: SettleTerms): Promise<unknown> {
    let verdict = given;
    let mayHaveCounted = false;
    return new Promise((resolve) => {
      const onRefused = (error: DeckardError): void => {
        if (verdict !== given) return void resolve(error);
        terms.onRefused(error);
        verdict = failure(error);
        send();
      };
      const send = (): void =>
        this.#batcher.add({
          call: verdict.call,
          // Spreading these costs a sixteenth of a busy worker's CPU time.
          request: Object.assign({}, verdict.fields, key) as Settle['request'],
          onResult({ failure: why }, wasCarried) {
            if (wasCarried) terms.onCarried();
            // An earlier try whose answer was lost may have removed the message.
            if (!why || (mayHaveCounted && why === 'not_found')) resolve(null);
            else resolve(new DeckardError('lease_lost', `the settle was refused: ${why}`));
          },
          onRefused,
          onFailed: (error) => {
            if (!this.#mayTryAgain(error, sinceMs)) return resolve(error);
            mayHaveCounted = true;
            send();
          },
        });
      if (isUrgent(given)) this.riders.hurry();
      send();
    });
  }

  /** Resolves once none of them is leased any more, or that is past hoping for. */
  async release(deliveries: LeaseKey[], sinceMs: number): Promise<void> {
    const { signal } = this.#abandoning;
    for (const messages of batchesOf(deliveries.map(keyOf))) {
      for (let failures = 1; !signal.aborted; failures++) {
        try {
          await this.#connection.call('release', { messages }, { ...this.#eachTry, retries: 0 });
          break;
        } catch (error) {
          if (!signal.aborted) this.#report(error);
          if (!this.#mayTryAgain(error, sinceMs)) break;
          await pause(backoffMs(failures), signal);
        }
      }
    }
  }

  /** Gives up on all that is unsent. */
  abandon(): void {
    this.#abandoning.abort();
  }

  #mayTryAgain(error: unknown, sinceMs: number): boolean {
    return (isOutage(error) || isAccessRefusal(error)) && steadyNowMs() < sinceMs + this.#leaseMs;
  }
}
