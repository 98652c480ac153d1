import { isObject } from './json-object.ts';

/** JSON that is the same for equal values, in whatever order their keys were written. */
export const sortedJson = (value: unknown): string => JSON.stringify(value, withSortedKeys);

function withSortedKeys(_: string, value: unknown): unknown {
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
