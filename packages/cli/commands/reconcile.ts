import type { Command } from 'commander';
import { hasCode } from '#client/errors';
import { define, scopeOf, sessionOf } from '../session.ts';
import { withProgress } from '../terminal/dialogue.ts';
import { plural } from '../terminal/text.ts';
import { type MessageOptions, messagesOf, withMessageOptions } from './new-messages.ts';

interface Options extends MessageOptions {
  prefix?: boolean;
  dryRun?: boolean;
  force?: boolean;
}

export function reconcileCommand(program: Command): void {
  const definition = define(
    program,
    'reconcile <queue> [file]',
    "Make a queue hold a file's messages: add, update what differs, and remove the rest",
    "reconcile sync customers.csv --cron '0 2 * * *' --jitter 30m --dry-run",
    'reconcile sync --prefix < customers.jsonl',
  )
    .option('--prefix', 'every queue of this prefix; each message names its own')
    .option('--dry-run', 'only count')
    .option('--force', 'go ahead even if that removes over half');
  withMessageOptions(definition).action(reconcile);
}

async function reconcile(
  name: string,
  given: string | undefined,
  options: Options,
  command: Command,
): Promise<void> {
  const { file = given, dryRun, force } = options;
  if (file === undefined && process.stdin.isTTY)
    command.error('error: give a file, or standard input');
  const { deckard, output } = sessionOf(command);
  const lines: number[] = [];
  const request = {
    ...scopeOf(name, options),
    messages: messagesOf(name, file, { ...options, onLine: (line) => lines.push(line) }),
    dryRun,
    force,
  };
  const reply = await withProgress((report) =>
    deckard.reconcile(request, {
      onProgress: (stage, count) => report(`${plural(count, 'message')} ${stage}`),
    }),
  ).catch((error: unknown) => {
    throw hasCode(error, 'invalid_argument') ? inFileTerms(error.message, lines) : error;
  });
  const { added, updated, removed, dead } = reply;
  const changes = dryRun
    ? `Would add ${added}, update ${updated} and remove ${removed}`
    : `Added ${added}, updated ${updated} and removed ${removed}`;
  const left = dead > 0 ? `. Left in the dead-letter log: ${dead}` : '';
  await output.result(reply, changes + left);
}

const inFileTerms = (message: string, lines: number[]): Error =>
  new Error(
    message
      .replace(/^messages\[(\d+)\]\./, (_, index) => `line ${lines[Number(index)]}: `)
      .replace(/; force /, '; --force '),
  );
