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

function renamed(value: unknown, rename: (name: string) => string): unknown {
  if (Array.isArray(value)) return value.map((item) => renamed(item, rename));
  if (typeof value !== 'object' || value === null) return value;
  const result: Record<string, unknown> = {};
  for (const [name, inner] of Object.entries(value)) {
    const other = rename(name);
    const isVerbatim = VERBATIM.some((each) => each === name || each === other);
    result[other] = isVerbatim ? inner : renamed(inner, rename);
  }
  return result;
}

export function toCamelCase<T>(value: T): Camel<T> {
  return renamed(value, (name) =>
    name.replace(/_(.)/g, (_, initial: string) => initial.toUpperCase()),
  ) as Camel<T>;
}

export function toSnakeCase(value: unknown): unknown {
  return renamed(value, (name) => name.replace(/[A-Z]/g, (initial) => `_${initial.toLowerCase()}`));
}
