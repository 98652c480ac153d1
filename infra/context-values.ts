import type { Construct } from 'constructs';
import { OptionsError } from './construct/validate.ts';

/** What the CDK command puts in the context itself. */
const CDKS_OWN = /[:@]|^(cli-telemetry|acknowledged-issue-numbers|assembly-version)$/;

/** Typed access to `-c name=value`, which remembers what was asked for. */
export class ContextValues {
  readonly #values: Record<string, unknown>;
  readonly #asked = new Set<string>();

  constructor(scope: Construct) {
    this.#values = scope.node.getAllContext();
  }

  text(name: string): string | undefined {
    this.#asked.add(name);
    return String(this.#values[name] ?? '') || undefined;
  }

  required(name: string, because: string): string {
    return this.text(name) ?? this.refuse(name, `is required ${because}`);
  }

  /** Comma-separated. */
  list(name: string, because: string): string[] {
    return this.required(name, because)
      .split(',')
      .map((item) => item.trim());
  }

  choice<const T extends string>(name: string, choices: T[]): T | undefined {
    const value = this.text(name)?.toLowerCase();
    if (value === undefined) return undefined;
    return (
      choices.find((choice) => choice === value) ??
      this.refuse(name, `must be one of ${choices.join(', ')}`)
    );
  }

  flag(name: string): boolean | undefined {
    const value = this.choice(name, ['true', 'false']);
    return value && value === 'true';
  }

  integer(name: string): number | undefined {
    const value = this.text(name);
    if (value === undefined) return undefined;
    return /^\d+$/.test(value) ? Number(value) : this.refuse(name, 'must be a whole number');
  }

  /** A value that nothing asked for is misspelt, or belongs to a choice that was not made. */
  refuseUnused(): void {
    const unused = Object.keys(this.#values).find(
      (name) => !this.#asked.has(name) && !CDKS_OWN.test(name),
    );
    if (unused === undefined) return;
    this.refuse(
      unused,
      `is not an option with these choices, which take ${[...this.#asked].sort().join(', ')}`,
    );
  }

  refuse(name: string, fault: string): never {
    throw new OptionsError(`The context value "${name}" ${fault}`);
  }
}
