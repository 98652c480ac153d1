/** The wire is in snake_case and the client in camelCase. Requests need no change: the service takes both. */

/** The keys inside these are the user's. */
const VERBATIM = ['payload', 'metadata', 'human_readable_payload'] as const;
type Verbatim = (typeof VERBATIM)[number];

type CamelName<Name> = Name extends `${infer Head}_${infer Tail}`
  ? `${Head}${Capitalize<CamelName<Tail>>}`
  : Name;

export type Camel<T> = T extends (infer Item)[]
  ? Camel<Item>[]
  : T extends object
    ? { [Name in keyof T as CamelName<Name>]: Name extends Verbatim ? T[Name] : Camel<T[Name]> }
    : T;

export function toCamelCase<T>(value: T): Camel<T> {
  if (Array.isArray(value)) return value.map(toCamelCase) as Camel<T>;
  if (typeof value !== 'object' || value === null) return value as Camel<T>;
  const fields = Object.entries(value).map(([name, inner]) => [
    name.replace(/_(.)/g, (_, initial: string) => initial.toUpperCase()),
    VERBATIM.includes(name as Verbatim) ? inner : toCamelCase(inner),
  ]);
  return Object.fromEntries(fields);
}
