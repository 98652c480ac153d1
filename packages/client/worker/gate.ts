/**
 * Lets one delivery have the process to itself. A crash ends every worker in a process, so they all
 * pass through one gate: while it is closed, none of them pulls.
 */
import { MAX_TIMER_MS } from '../options.ts';
import { pause, steadyNowMs } from '../pause.ts';

export class Gate {
  /** Whatever may hold a lease: pulls under way, and deliveries that are not yet settled. */
  readonly #inside = new Set<object>();
  /** Those that outlasted the last wait. Until they have left, closing again would only idle the process. */
  #stragglers = new Set<object>();
  #waitsInVain = 0;
  #isOpen = true;
  #changed = new AbortController();

  get isOpen(): boolean {
    return this.#isOpen;
  }

  get mayClose(): boolean {
    return this.#isOpen && this.#stragglers.size === 0;
  }

  get occupants(): number {
    return this.#inside.size;
  }

  /** Returns the function to call on leaving. */
  enter(): () => void {
    const leave = (): void => {
      this.#inside.delete(leave);
      this.#stragglers.delete(leave);
      if (!this.#isOpen && this.#inside.size === 0) this.#announce();
    };
    this.#inside.add(leave);
    return leave;
  }

  close(): void {
    this.#isOpen = false;
  }

  open(): void {
    this.#isOpen = true;
    this.#announce();
  }

  async waitUntilOpen(signal: AbortSignal): Promise<void> {
    while (!this.#isOpen && !signal.aborted)
      await pause(MAX_TIMER_MS, signal, this.#changed.signal);
  }

  /**
   * Returns whether all have left. Each wait in vain doubles the next, so that a steady supply of long
   * handlers is outwaited in the end.
   */
  async waitUntilEmpty(patienceMs: number, signal?: AbortSignal): Promise<boolean> {
    const endMs = steadyNowMs() + patienceMs * 2 ** this.#waitsInVain;
    while (this.#inside.size > 0 && steadyNowMs() < endMs && !signal?.aborted)
      await pause(Math.min(endMs - steadyNowMs(), MAX_TIMER_MS), signal, this.#changed.signal);
    if (signal?.aborted) return false;
    this.#stragglers = new Set(this.#inside);
    this.#waitsInVain = this.#inside.size === 0 ? 0 : this.#waitsInVain + 1;
    return this.#inside.size === 0;
  }

  #announce(): void {
    this.#changed.abort();
    this.#changed = new AbortController();
  }
}

export const PROCESS_GATE = new Gate();
