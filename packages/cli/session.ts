/** What every command starts from. */
import type { Command } from 'commander';
import { Deckard } from '#client';
import { Output } from './terminal/output.ts';

export interface Session {
  deckard: Deckard;
  output: Output;
}

export function sessionOf(command: Command): Session {
  const { url, json = false } = command.optsWithGlobals<{ url?: string; json?: boolean }>();
  return { deckard: new Deckard({ url }), output: new Output(json) };
}

export function define(
  parent: Command,
  usage: string,
  summary: string,
  ...examples: string[]
): Command {
  const lines = examples.map((example) => `  deckard ${example}`);
  return parent
    .command(usage)
    .description(summary)
    .addHelpText('after', ['\nExamples:', ...lines].join('\n'));
}

export const PREFIX_OPTION = ['--prefix', 'every queue of this prefix'] as const;

/** For a command that takes a queue, or with --prefix a prefix. */
export function scopeOf(
  name: string | undefined,
  { prefix }: { prefix?: boolean },
): { queue?: string; queuePrefix?: string } {
  return prefix ? { queuePrefix: name } : { queue: name };
}
