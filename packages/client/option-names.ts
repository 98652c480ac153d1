/** Plain JavaScript can misspell an option, which must not then be passed over. */
import { closest } from 'fastest-levenshtein';
import { DeckardError } from './errors.ts';

const LONGEST_QUOTED_NAME = 64;

/** The type checker refuses a list that lacks one of the options, or has another. */
export type NamesOf<Options> = Record<keyof Options, true>;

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
  throw new DeckardError('invalid_argument', message, { field });
}
