/** Checks the options that a caller gives. */
import { closest } from 'fastest-levenshtein';
import { DeckardError, invalidArgument } from './errors.ts';

/** A timer set any later fires at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

const LONGEST_QUOTED_NAME = 64;

/** The type checker refuses a list that lacks one of the options, or has another. */
export type NamesOf<Options> = Record<keyof Options, true>;

/** Plain JavaScript can misspell an option, which must not then be passed over. */
export function refuseUnknown(given: unknown, names: Record<string, true>): void {
  if (given === undefined || given === null) return;
  if (typeof given !== 'object') {
    const message = `the options must be an object, with any of ${Object.keys(names).join(', ')}`;
    throw new DeckardError('invalid_argument', message);
  }
  const unknown = Object.keys(given).find((name) => !Object.hasOwn(names, name));
  if (unknown === undefined) return;
  const field = unknown.slice(0, LONGEST_QUOTED_NAME);
  const message = `${field} is an unknown option; the nearest known one is ${closest(field, Object.keys(names))}`;
  throw invalidArgument(field, message);
}

/** A count or a duration, as a whole number. */
export function checked(name: string, value: unknown): number {
  if (typeof value === 'number' && value >= 1 && value <= MAX_TIMER_MS) return Math.floor(value);
  throw invalidArgument(name, `${name} must be from 1 to ${MAX_TIMER_MS}`);
}

/** Fills in the counts and durations that were left out, and checks the others. */
export function withDefaults<Options extends object, Defaults extends Record<string, number>>(
  options: Options,
  defaults: Defaults,
): Options & Defaults {
  const numbers = Object.entries(defaults).map(([name, fallback]) => [
    name,
    checked(name, Reflect.get(options, name) ?? fallback),
  ]);
  return { ...options, ...Object.fromEntries(numbers) };
}

export const fromEnvironment = (name: string): string | undefined =>
  process.env[name]?.trim() || undefined;
