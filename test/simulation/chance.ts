import { uniformInt } from 'pure-rand/distribution/uniformInt';
import { mersenne } from 'pure-rand/generator/mersenne';

const ALPHABET = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_';

/** Every choice of a run comes from here, so its seed replays it. */
export function chanceFrom(seed: number) {
  const generator = mersenne(seed);
  const between = (lowest: number, highest: number) => uniformInt(generator, lowest, highest);
  const pick = <T>(choices: readonly T[] | string): T => choices[between(0, choices.length - 1)];
  const happens = (probability: number) => between(0, 999_999) < probability * 1_000_000;
  return {
    between,
    pick,
    happens,
    /** The value, or undefined. */
    maybe: <T>(probability: number, value: T) => (happens(probability) ? value : undefined),
    token: (length: number) => Array.from({ length }, () => pick(ALPHABET)).join(''),
  };
}

export type Chance = ReturnType<typeof chanceFrom>;
