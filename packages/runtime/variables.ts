/** Typed access to environment variables. An error names the variable, and never quotes its value. */
import { parseDuration } from '#contract/durations';

export type Environment = Record<string, string | undefined>;

export class SettingsError extends Error {
  override readonly name = 'SettingsError';
}

export function missing(name: string, because: string): never {
  throw new SettingsError(`${name} is required ${because}`);
}

/** Beyond this, a timer fires at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

export class Variables {
  readonly #environment: Environment;

  constructor(environment: Environment) {
    this.#environment = environment;
  }

  /** Empty counts as unset. */
  text(name: string): string | undefined {
    return this.#environment[name]?.trim() || undefined;
  }

  matching(name: string, pattern: RegExp, expected: string): string | undefined {
    return this.#parsed(name, expected, (value) => (pattern.test(value) ? value : undefined));
  }

  /** Goes in an HTTP header, where anything else would fail with an error that quotes it. */
  token(name: string): string | undefined {
    return this.matching(name, /^[!-~]+$/, 'ASCII text without spaces');
  }

  /** To listen on. Default: loopback. */
  host(name: string): string {
    return this.text(name)?.replace(/^\[|\]$/g, '') ?? '127.0.0.1';
  }

  choice<const T extends string>(name: string, choices: readonly T[]): T | undefined {
    return this.#parsed(name, `one of ${choices.join(', ')}`, (value) =>
      choices.find((choice) => choice.toLowerCase() === value.toLowerCase()),
    );
  }

  flag(name: string): boolean | undefined {
    const value = this.choice(name, ['true', 'false', '1', '0']);
    return value && (value === 'true' || value === '1');
  }

  integer(name: string, lowest: number, highest: number): number | undefined {
    return this.#parsed(name, `a whole number from ${lowest} to ${highest}`, (value) =>
      /^\d+$/.test(value) && +value >= lowest && +value <= highest ? +value : undefined,
    );
  }

  durationMs(name: string): number | undefined {
    return this.#parsed(name, 'a duration such as 500ms, 1s or 1m30s, up to 24 days', (value) => {
      const total = parseDuration(value) ?? 0;
      return total >= 1 && total <= MAX_TIMER_MS ? total : undefined;
    });
  }

  url(name: string, schemes: string[]): string | undefined {
    const expected = `a URL that starts with ${schemes.map((scheme) => `${scheme}://`).join(' or ')}`;
    return this.#parsed(name, expected, (value) => {
      const url = URL.canParse(value) ? new URL(value) : undefined;
      return url?.hostname && schemes.includes(url.protocol.slice(0, -1)) ? value : undefined;
    });
  }

  #parsed<T>(
    name: string,
    expected: string,
    parse: (value: string) => T | undefined,
  ): T | undefined {
    const value = this.text(name);
    if (value === undefined) return undefined;
    const parsed = parse(value);
    if (parsed === undefined) throw new SettingsError(`${name} must be ${expected}`);
    return parsed;
  }
}

export const environmentWith = (overrides: Environment): Environment => ({
  ...process.env,
  ...overrides,
});
