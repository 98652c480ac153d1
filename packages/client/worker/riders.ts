/** Lets a worker's pulls carry its acks and nacks, so that a steady worker makes one request for each batch. */
import { DeckardError, hasCode } from '../errors.ts';
import { pause, steadyNowMs } from '../pause.ts';
import type { Settle, SettleBatcher } from '../settle-batcher.ts';
import type { ReplyOf, RequestOf } from '../types.ts';

/** How long verdicts wait for a pull that is under way to end, as another will follow it. */
const PULL_WAIT_MS = 250;

type Carried = Pick<RequestOf<'pull'>, 'acks' | 'nacks'>;

/** The pull was refused for a verdict's sake. The verdicts now go by themselves, which singles that one out. */
export class RiderRefused extends Error {}

export class Riders {
  readonly #batcher: SettleBatcher;
  readonly #tryMs: number;
  readonly #refused = new WeakSet<Settle>();
  #isUrgent = false;
  #hold: { untilMs: number; lifted: AbortController } | undefined;

  constructor(batcher: SettleBatcher, tryMs: number) {
    this.#batcher = batcher;
    this.#tryMs = tryMs;
  }

  /** Resolves once no pull is about to take the verdicts that are waiting. */
  async waitForPull(signal: AbortSignal): Promise<void> {
    while (this.#hold && steadyNowMs() < this.#hold.untilMs && !this.#isUrgent && !signal.aborted) {
      await pause(this.#hold.untilMs - steadyNowMs(), signal, this.#hold.lifted.signal);
      // The worker pulls before any timer runs.
      await pause(0, signal);
    }
    this.#isUrgent = false;
  }

  /** Has the verdicts that are waiting go now, with a pull or without. */
  hurry(): void {
    this.#isUrgent = true;
    if (!this.#hold) return;
    this.#hold.untilMs = 0;
    this.#hold.lifted.abort(null);
  }

  /** Keeps verdicts waiting until `work` ends, or for `ms`. */
  async holdDuring<T>(work: Promise<T>, ms: number): Promise<T> {
    const hold = { untilMs: steadyNowMs() + ms, lifted: new AbortController() };
    this.#hold = hold;
    return work.finally(() => {
      this.#hold = undefined;
      hold.lifted.abort(null);
    });
  }

  /** Has `send` make a pull with the verdicts that are waiting, and tells each how it went. */
  async carry(send: (carried: Carried) => Promise<ReplyOf<'pull'>>): Promise<ReplyOf<'pull'>> {
    const [taken, hasMore] = this.#batcher.take((settle) => this.#mayRide(settle));
    const acks = taken.filter(({ call }) => call === 'ack-batch');
    const nacks = taken.filter(({ call }) => call === 'nack-batch');
    const unanswered = [...acks, ...nacks];
    const giveUp = (): void => {
      const error = new DeckardError('unavailable', 'the pull with the settle was not answered');
      for (const { onFailed } of unanswered.splice(0)) onFailed(error);
    };
    // A slow pull may yet bring messages, but its verdicts cannot wait as long.
    const timer = setTimeout(giveUp, this.#tryMs);
    try {
      const sending = send({ acks: requestsOf(acks), nacks: requestsOf(nacks) } as Carried);
      const reply = await this.holdDuring(
        sending,
        hasMore ? 0 : Math.min(PULL_WAIT_MS, this.#tryMs / 2),
      );
      const results = [...(reply.ackResults ?? []), ...(reply.nackResults ?? [])];
      for (const [index, { onResult }] of unanswered.splice(0, results.length).entries())
        onResult(results[index] as ReplyOf<'ack'>, true);
      return reply;
    } catch (error) {
      if (taken.length === 0 || !hasCode(error, 'invalid_argument', 'too_large')) throw error;
      for (const settle of unanswered.splice(0)) {
        this.#refused.add(settle);
        this.#batcher.add(settle);
      }
      throw new RiderRefused();
    } finally {
      clearTimeout(timer);
      if (unanswered.length > 0) giveUp();
    }
  }

  #mayRide(settle: Settle): boolean {
    return settle.call !== 'release' && !this.#refused.has(settle);
  }
}

const requestsOf = (settles: Settle[]): Settle['request'][] | undefined =>
  settles.length > 0 ? settles.map(({ request }) => request) : undefined;
