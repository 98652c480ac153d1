/** The wire is in snake_case and the client in camelCase. Requests need no change: the service takes both. */
import { inCamelCase, inSnakeCase } from '#contract/spelling';

/** The keys inside these are the user's. */
const VERBATIM = ['payload', 'metadata', 'human_readable_payload'] as const;
type Verbatim = (typeof VERBATIM)[number];

/** Bounds the cache of converted names, at far more names than the API has. */
const MAX_KNOWN_NAMES = 1000;

type CamelName<Name> = Name extends `${infer Head}_${infer Tail}`
  ? `${Head}${Capitalize<CamelName<Tail>>}`
  : Name;

export type Camel<T> = T extends (infer Item)[]
  ? Camel<Item>[]
  : T extends object
    ? { [Name in keyof T as CamelName<Name>]: Name extends Verbatim ? T[Name] : Camel<T[Name]> }
    : T;

/** Makes a function that copies a value with each name changed. */
function renaming(rename: (name: string) => string): (value: unknown) => unknown {
  const known = new Map<string, { other: string; isVerbatim: boolean }>();

  function lookUp(name: string): { other: string; isVerbatim: boolean } {
    const other = rename(name);
    const found = { other, isVerbatim: VERBATIM.some((each) => each === name || each === other) };
    if (known.size < MAX_KNOWN_NAMES) known.set(name, found);
    return found;
  }

  return function renamed(value: unknown): unknown {
    if (typeof value !== 'object' || value === null) return value;
    if (Array.isArray(value)) return value.map(renamed);
    const result: Record<string, unknown> = {};
    for (const name in value) {
      const { other, isVerbatim } = known.get(name) ?? lookUp(name);
      const inner = (value as Record<string, unknown>)[name];
      result[other] = isVerbatim ? inner : renamed(inner);
    }
    return result;
  };
}

export const toCamelCase = renaming(inCamelCase) as <T>(value: T) => Camel<T>;
export const toSnakeCase = renaming(inSnakeCase);
