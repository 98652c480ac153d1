/** A queue's lock and its rate limit's bucket. Mirrors flow.lua, which explains the debt. */
import type { Configuration } from '#contract';
import { DEFAULT_RATE_WINDOW_MS } from '#core';
import type { Moment } from './transitions.ts';

const NO_DEBT = { amount: 0, atMs: 0, windowMs: 0 };

export class Flow {
  #lockedUntilMs = 0;
  #debt = NO_DEBT;

  /** Until then an empty queue is remembered, or emptying it would lift its limits. 0 if at rest. */
  restsAtMs = 0;

  planRest({ settings, nowMs }: Moment): void {
    const { atMs } = this.#debt;
    this.restsAtMs = Math.max(this.#lockedUntilMs, atMs && atMs + this.#bucket(settings).windowMs);
    if (this.restsAtMs <= nowMs)
      [this.restsAtMs, this.#lockedUntilMs, this.#debt] = [0, 0, NO_DEBT];
  }

  refund(): void {
    this.#debt = { ...this.#debt, amount: Math.max(0, this.#debt.amount - this.#debt.windowMs) };
  }

  lock(lockMs: number, nowMs: number): void {
    if (lockMs > 0) this.#lockedUntilMs = Math.max(this.#lockedUntilMs, nowMs + lockMs);
  }

  charge(deliveries: number, moment: Moment): void {
    if (deliveries === 0 || !moment.settings.rate_limit) return;
    const { windowMs } = this.#bucket(moment.settings);
    const amount = this.#debtAt(moment) + deliveries * windowMs;
    this.#debt = { amount, atMs: moment.nowMs, windowMs };
  }

  opensAtMs(settings: Configuration): number {
    const { limit, windowMs, debt } = this.#bucket(settings);
    const excess = limit && debt - (limit - 1) * windowMs;
    const refilledMs = excess > 0 ? this.#debt.atMs + Math.ceil(excess / limit) : 0;
    return Math.max(this.#lockedUntilMs, refilledMs);
  }

  allowance(moment: Moment): number {
    if (this.#lockedUntilMs > moment.nowMs) return 0;
    const { limit, windowMs } = this.#bucket(moment.settings);
    return limit ? limit - Math.ceil(this.#debtAt(moment) / windowMs) : Infinity;
  }

  #bucket(settings: Configuration): { limit: number; windowMs: number; debt: number } {
    const limit = settings.rate_limit;
    const windowMs = settings.rate_window_ms || DEFAULT_RATE_WINDOW_MS;
    const { amount, windowMs: oldWindowMs } = this.#debt;
    const isAsIs = amount === 0 || oldWindowMs === windowMs;
    const debt = isAsIs ? amount : Math.ceil((amount / oldWindowMs) * windowMs);
    return { limit, windowMs, debt: Math.min(debt, limit * windowMs) };
  }

  #debtAt({ settings, nowMs }: Moment): number {
    const { limit, debt } = this.#bucket(settings);
    return Math.max(0, debt - Math.max(0, nowMs - this.#debt.atMs) * limit);
  }
}
