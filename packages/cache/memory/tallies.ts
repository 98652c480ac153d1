/** Mirrors tally.lua's counts. Depths are simply added up when they are asked for. */
import { prefixOf } from '#contract';
import {
  type Count,
  compareUtf8,
  groupBy,
  MAX_DETAILS,
  MAX_TALLIED_PREFIXES,
  OTHER,
  sumOf,
  TALLY_IDLE_MS,
  type Tally,
} from '#core';
import type { MemoryQueue } from './queue.ts';

interface Counts {
  sinceMs: number;
  lines: (Count & { published: number; atMs: number })[];
}

export class Tallies {
  readonly #byPrefix = new Map<string, Counts>();
  readonly #beyond: Counts = { sinceMs: 0, lines: [] };

  /** With no counts, this still gives the prefix its place. */
  add(prefix: string, counts: Count[], nowMs: number): void {
    if (!this.#byPrefix.has(prefix) && this.#byPrefix.size < MAX_TALLIED_PREFIXES) {
      this.#byPrefix.set(prefix, { sinceMs: nowMs, lines: [] });
    }
    const { lines } = this.#byPrefix.get(prefix) ?? this.#beyond;
    for (const { counter, detail: given, amount } of counts) {
      const alike = lines.filter((line) => line.counter === counter);
      const hasPlace =
        !given || alike.length < MAX_DETAILS || alike.some(({ detail }) => detail === given);
      const detail = hasPlace ? given : OTHER;
      const line = alike.find((each) => each.detail === detail);
      if (line) Object.assign(line, { amount: line.amount + amount, atMs: nowMs });
      else lines.push({ counter, detail, amount, published: 0, atMs: nowMs });
    }
  }

  read(queues: Map<string, MemoryQueue>, isPublishing: boolean, nowMs: number): Tally[] {
    const groups = groupBy(queues, ([name]) =>
      this.#byPrefix.has(prefixOf(name)) ? prefixOf(name) : null,
    );
    const named = [...this.#byPrefix].sort(([first], [second]) => compareUtf8(first, second));
    return [...named, [null, this.#beyond] as const].map(([prefix, counts]): Tally => {
      const depths = groups.get(prefix)?.map(([, queue]) => queue.depth) ?? [];
      const oldestAtMs = depths.reduce(
        (oldest, each) => Math.min(oldest, each.oldestAtMs ?? Infinity),
        Infinity,
      );
      const read = counts.lines.map(({ counter, detail, amount, published }) => ({
        counter,
        detail,
        amount: amount - (isPublishing ? published : 0),
      }));
      if (isPublishing) this.#markPublished(prefix, counts, oldestAtMs === Infinity, nowMs);
      return {
        prefix,
        sinceMs: counts.sinceMs,
        ready: sumOf(depths, ({ ready }) => ready),
        leased: sumOf(depths, ({ leased }) => leased),
        locked: sumOf(depths, ({ locked }) => locked),
        oldestAtMs: oldestAtMs === Infinity ? null : oldestAtMs,
        counts: read,
      };
    });
  }

  #markPublished(prefix: string | null, counts: Counts, isEmpty: boolean, nowMs: number): void {
    counts.lines = counts.lines
      .filter(({ atMs }) => atMs + TALLY_IDLE_MS > nowMs)
      .map((line) => ({ ...line, published: line.amount }));
    if (prefix !== null && isEmpty && counts.lines.length === 0) this.#byPrefix.delete(prefix);
  }
}
