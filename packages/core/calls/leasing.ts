/** The cache's part of a pull: from one queue, or from a prefix's queues in turn. */
import type { Request } from '#contract';
import { distinct } from '../consistency/deliveries.ts';
import { loadSettings } from '../consistency/settings.ts';
import { sumOf } from '../lists.ts';
import { type Entry, TOKEN_LENGTH } from '../model/message.ts';
import { REPLY_BUDGET_BYTES, replyBytes } from '../model/reply.ts';
import { leaseMs, pullAmount, pullBounds } from '../model/rules.ts';
import { STAMP_LENGTH } from '../model/trail.ts';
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

  constructor(context: Context, request: Request<'pull'>) {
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

  /** A script must be told its keys, so each step first asks whose turn it is. */
  async #inTurns(prefix: string): Promise<Haul> {
    const amount = pullAmount(this.#request.amount);
    let entries: Entry[] = [];
    const spent: Entry[] = [];
    // The queues that had nothing within the score bounds, since the last one that had.
    const barren = new Set<string>();
    for (;;) {
      const limit = Math.min(QUEUE_LIMIT, amount - entries.length + 4 * barren.size);
      const turns = await this.#context.cache.nextTurns(prefix, limit);
      if (turns.queues.length === 0) return { ...turns, entries, spent, isComplete: true };
      const leased = await this.#step(turns, entries);
      // A very short lease can end, and be given again, between two steps.
      entries = distinct([...entries, ...leased.entries]);
      spent.push(...leased.spent);

      if (leased.entries.length > 0) barren.clear();
      const hasComeRound = turns.isAll || turns.queues.some(({ queue }) => barren.has(queue));
      if (leased.entries.length === 0) for (const { queue } of turns.queues) barren.add(queue);
      const isFull = entries.length === amount || leased.stoppedBy === 'bytes';
      const isComplete = isFull || (hasComeRound && !isCutShort(leased));
      if (isComplete || !this.hasSteps) return { ...leased, entries, spent, isComplete };
    }
  }

  async #step(from: string | Turns, held: Entry[]): Promise<Leased> {
    const context = this.#context;
    for (;;) {
      this.#steps++;
      const leased = await context.cache.lease({
        from,
        amount: pullAmount(this.#request.amount) - held.length,
        ...pullBounds(this.#request, context.now()),
        leaseMs: leaseMs(this.#request.ack_deadline_ms),
        lease: context.token(TOKEN_LENGTH),
        stamp: context.token(STAMP_LENGTH),
        maxBytes: REPLY_BUDGET_BYTES - sumOf(held, replyBytes),
      });
      if (leased.stoppedBy !== 'settings' || !this.hasSteps) return leased;
      const queues = typeof from === 'string' ? [from] : from.queues.map(({ queue }) => queue);
      await loadSettings(context, queues);
    }
  }
}

const isCutShort = ({ stoppedBy }: Leased): boolean =>
  stoppedBy === 'settings' || stoppedBy === 'expired';
