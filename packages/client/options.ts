import { invalidArgument } from './errors.ts';

/** A timer set any later fires at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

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
