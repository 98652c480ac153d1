/** Each prefix's line of queues. Mirrors turns.lua and next-turns.lua. */
import { prefixOf } from '#contract';
import { FOREVER_MS, STEP_LIMIT, type Turns } from '#core';
import { SortedSet } from './sorted-set.ts';

const LINE_START = -9e15;

export class Lines {
  readonly #byPrefix = new Map<string, SortedSet>();
  #lastTicket = 0;

  newTicket(): number {
    return ++this.#lastTicket;
  }

  /** `atMs` is when the queue can deliver, where 0 is now. Without a ticket it keeps its place. */
  place(queue: string, atMs: number, nowMs: number, ticket?: number): void {
    const prefix = prefixOf(queue);
    const line = this.#byPrefix.get(prefix) ?? new SortedSet();
    if (atMs > 0) {
      line.set(queue, atMs === FOREVER_MS ? undefined : atMs);
    } else if (ticket !== undefined || (line.scoreOf(queue) ?? Infinity) > nowMs) {
      line.set(queue, LINE_START + (ticket ?? this.newTicket()));
    }
    if (line.size > 0) this.#byPrefix.set(prefix, line);
    else this.#byPrefix.delete(prefix);
  }

  next(prefix: string, limit: number, after: number | null, nowMs: number): Turns {
    const line = this.#byPrefix.get(prefix) ?? new SortedSet();
    const toBack = (queue: string): void => line.set(queue, LINE_START + this.newTicket());
    for (const queue of line.range(0, nowMs, STEP_LIMIT)) toBack(queue);
    const front = line.range(LINE_START + (after ?? 0) + 1, -1, limit + 1);
    const queues = front
      .slice(0, limit)
      .map((queue) => ({ queue, ticket: (line.scoreOf(queue) as number) - LINE_START }));
    if (after === null) for (const { queue } of queues) toBack(queue);
    return { queues, isAll: front.length <= limit };
  }

  /** When the first of those that are waiting can deliver. */
  nextDueAtMs(prefix: string): number {
    const line = this.#byPrefix.get(prefix);
    const [first] = line?.range(0, FOREVER_MS, 1) ?? [];
    return first === undefined ? FOREVER_MS : (line?.scoreOf(first) as number);
  }
}
