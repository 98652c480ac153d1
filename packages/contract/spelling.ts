/** The two spellings of a field's name. */

export const inCamelCase = (name: string): string =>
  name.replace(/_(.)/g, (_, initial: string) => initial.toUpperCase());

export const inSnakeCase = (name: string): string =>
  name.replace(/[A-Z]/g, (initial) => `_${initial.toLowerCase()}`);
