/** The cache's part of a pull: from one queue, or from a prefix's queues in turn. */
import { LIMITS, type Request } from '#contract';
import { distinct } from '../consistency/deliveries.ts';
import { loadSettings } from '../consistency/settings.ts';
import { sumOf } from '../lists.ts';
import { type Entry, TOKEN_LENGTH } from '../model/message.ts';
import { REPLY_BUDGET_BYTES, replyBytes } from '../model/reply.ts';
import { leaseMs, pullAmount, pullBounds } from '../model/rules.ts';
import { STAMP_LENGTH } from '../model/trail.ts';
import { noteTakenBack } from '../observing/notes.ts';
import { type Leased, type Outlook, QUEUE_LIMIT, type Turns } from '../ports/cache.ts';
import type { Context } from '../ports/context.ts';

/** For one look. The largest pull takes ten, if each of its messages is in another queue. */
const MAX_STEPS = 20;

export interface Haul extends Outlook {
  entries: Entry[];
  spent: Entry[];
  /** False if it gave up while there may have been more to lease. */
  isComplete: boolean;
}

export class Leasing {
  readonly #context: Context;
  readonly #request: Request<'pull'>;
  #steps = 0;
  #countsIfEmpty: boolean;
  /** Whether the cache has counted this as an empty pull. */
  wasCounted = false;

  /** `isLast`: the pull will not wait if this finds nothing. */
  constructor(context: Context, request: Request<'pull'>, isLast: boolean) {
    this.#countsIfEmpty = isLast;
    this.#context = context;
    this.#request = request;
  }

  get hasSteps(): boolean {
    return this.#steps < MAX_STEPS;
  }

  async next(): Promise<Haul> {
    const { queue, queue_prefix } = this.#request;
    if (queue === undefined) return this.#inTurns(queue_prefix as string);
    const leased = await this.#step(queue, []);
    return { ...leased, isComplete: !isCutShort(leased) };
  }

  get isBounded(): boolean {
    const { minScore, maxScore } = pullBounds(this.#request, this.#context.now());
    return minScore > 0 || maxScore < LIMITS.maxScore;
  }

  async #inTurns(prefix: string): Promise<Haul> {
    let haul: Haul | undefined;
    try {
      for await (haul of this.#rounds(prefix));
    } catch (error) {
      // What has been leased must be delivered, or it would stay hidden for a whole lease.
      if (!haul?.entries.length) throw error;
    }
    return haul as Haul;
  }

  /** Yields all that it has after each step. A script must be told its keys, so each first asks whose turn it is. */
  async *#rounds(prefix: string): AsyncGenerator<Haul> {
    const { cache } = this.#context;
    const amount = pullAmount(this.#request.amount);
    let entries: Entry[] = [];
    const spent: Entry[] = [];
    let after = this.isBounded ? 0 : null;
    let barren = 0;
    do {
      const limit = Math.min(QUEUE_LIMIT, amount - entries.length + 4 * barren);
      const turns = await cache.nextTurns({
        prefix,
        limit,
        after,
        countsIfEmpty: this.#countsIfEmpty,
      });
      const last = turns.queues.at(-1);
      this.#counted(!last && turns.recovered);
      if (!last) return yield { ...turns, entries, spent, isComplete: true };

      const leased = await this.#step(turns, entries);
      // A very short lease can end, and be given again, between two steps.
      entries = distinct([...entries, ...leased.entries]);
      spent.push(...leased.spent);
      const isFull = entries.length === amount || leased.stoppedBy === 'bytes';
      const isComplete = isFull || (turns.isAll && !isCutShort(leased));
      yield { ...leased, entries, spent, isComplete };
      if (isComplete) return;
      if (isCutShort(leased)) continue;
      barren += Math.max(0, turns.queues.length - leased.entries.length);
      if (after !== null) after = last.ticket;
    } while (this.hasSteps);
    // Otherwise no such pull would ever get past them.
    if (after) await cache.nextTurns({ prefix, limit: barren, after: null, countsIfEmpty: false });
  }

  /** Only the first script is asked to count, which saves the commonest empty pull a round trip. */
  #counted(wasEmpty: boolean): void {
    this.wasCounted ||= this.#countsIfEmpty && wasEmpty;
    this.#countsIfEmpty = false;
  }

  /**
   * Settings that an emptied cache holds may be outdated ones, which were on their way when it was
   * emptied. So until it is rebuilt, a step trusts only those that it has loaded in this epoch.
   */
  async #step(from: string | Turns, held: Entry[]): Promise<Leased> {
    const context = this.#context;
    let loadedIn: string | null = null;
    for (;;) {
      this.#steps++;
      const leased: Leased = await context.cache.lease({
        from,
        amount: pullAmount(this.#request.amount) - held.length,
        ...pullBounds(this.#request, context.now()),
        leaseMs: leaseMs(this.#request.ack_deadline_ms),
        lease: context.token(TOKEN_LENGTH),
        stamp: context.token(STAMP_LENGTH),
        maxBytes: REPLY_BUDGET_BYTES - sumOf(held, replyBytes),
        countsIfEmpty: this.#countsIfEmpty,
        loadedIn,
      });
      this.#counted(leased.entries.length === 0 && leased.recovered && leased.stoppedBy === null);
      noteTakenBack(context, leased.takenBack);
      if (leased.stoppedBy !== 'settings' || !this.hasSteps) return leased;
      const queues = typeof from === 'string' ? [from] : from.queues.map(({ queue }) => queue);
      await loadSettings(context, queues);
      loadedIn = leased.epoch;
    }
  }
}

const isCutShort = ({ stoppedBy }: Leased): boolean =>
  stoppedBy === 'settings' || stoppedBy === 'expired';
