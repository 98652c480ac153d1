import { CARRY_LIMIT, STEP_LIMIT } from './bounds.ts';
import type { GenerationKey } from './message.ts';

const MAX_OWED = 2 * STEP_LIMIT;

/**
 * The entries that a process has deleted from storage, and will drop with its next lease from their
 * queue. They are marked as removed meanwhile, so the `ttl` task drops any that it forgets.
 */
export class OwedDrops {
  #owed: GenerationKey[] = [];

  add(entries: GenerationKey[]): void {
    const keys = entries.map(({ queue, id, generation }) => ({ queue, id, generation }));
    this.#owed = [...this.#owed, ...keys].slice(-MAX_OWED);
  }

  take(queue: string): GenerationKey[] {
    const [taken, left]: [GenerationKey[], GenerationKey[]] = [[], []];
    for (const key of this.#owed)
      (key.queue === queue && taken.length < CARRY_LIMIT ? taken : left).push(key);
    this.#owed = left;
    return taken;
  }
}
