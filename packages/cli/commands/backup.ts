import { createReadStream, createWriteStream, rmSync } from 'node:fs';
import { realpath, rename, stat } from 'node:fs/promises';
import { pipeline } from 'node:stream/promises';
import type { Command } from 'commander';
import type { BackupRecord, Restored } from '#client';
import { prefixIn } from '#client/backup/reading';
import { hasCode } from '#client/errors';
import { checkedLines, recordIn, toLines } from '../backup-file.ts';
import { decode, linesOf } from '../input/text.ts';
import { define, sessionOf } from '../session.ts';
import { warn, withProgress } from '../terminal/dialogue.ts';
import type { Output } from '../terminal/output.ts';
import { plural } from '../terminal/text.ts';
import * as values from '../values.ts';

interface ExportOptions {
  output: string;
  prefix?: string;
  skipUnreadable?: boolean;
}

interface RestoreOptions {
  prefix?: string;
  restart?: boolean;
}

export function backupCommands(program: Command): void {
  define(
    program,
    'export',
    'Write all messages, settings, remembered ids, dead letters and readers to a file',
    'export --output backup.jsonl',
    'export --prefix sync --output - | deckard restore - --url https://other.example.com',
  )
    .requiredOption('-o, --output <file>', 'the file; - is standard output')
    .option('--prefix <prefix>', 'only the queues of this prefix', values.filter)
    .option('--skip-unreadable', 'name each stored record that is damaged, and go on')
    .action(runExport);

  define(
    program,
    'restore <file>',
    'Create what an export holds, and leave what exists alone',
    'restore backup.jsonl',
  )
    .option('--prefix <prefix>', 'only the queues of this prefix', values.filter)
    .option('--restart', 'also restore what earlier runs did, which brings back finished messages')
    .addHelpText(
      'after',
      '\nThe file - is standard input. After a failure, run the same command again.',
    )
    .action(runRestore);
}

async function runExport(
  { output: path, prefix, skipUnreadable }: ExportOptions,
  command: Command,
): Promise<void> {
  const { deckard, output } = sessionOf(command);
  const counts = { settings: 0, message: 0, remembered: 0, log: 0, dead_letter: 0 };
  const summary = (): string =>
    `Exported ${listOf({ settings: counts.settings, messages: counts.message, remembered: counts.remembered, deadLetters: counts.dead_letter })}`;
  const onUnreadable = (which: string): void => {
    if (!skipUnreadable)
      throw new Error(`${which}. Remove it, or leave it out with --skip-unreadable`);
    warn(`left out ${which}`);
  };

  // A reader that goes away ends the process at once, with this code. Otherwise main.ts sets the real one.
  process.exitCode = 1;
  await withProgress(async (report) => {
    async function* records(): AsyncGenerator<BackupRecord> {
      for await (const record of deckard.export({ queuePrefix: prefix }, { onUnreadable })) {
        counts[record.kind]++;
        report(summary);
        yield record;
      }
    }
    await write(
      path,
      toLines(records(), { exportedAtMs: Date.now(), queuePrefix: prefix ?? null }),
    );
  }).catch(withPrefixHint(prefix));
  const { settings, message: messages, remembered, log: logs, dead_letter: deadLetters } = counts;
  if (await isPipe(path)) console.error(summary());
  else await output.result({ settings, messages, remembered, logs, deadLetters }, summary());
}

/** Or a device, such as /dev/stdout. */
const isPipe = async (path: string): Promise<boolean> =>
  path === '-' || (await stat(path).catch(() => undefined))?.isFile() === false;

/** A file appears only once it is whole and on disk, so a failed export leaves an earlier one as it was. */
async function write(path: string, lines: AsyncIterable<string>): Promise<void> {
  if (path === '-') return pipeline(lines, process.stdout, { end: false });
  if (await isPipe(path)) return pipeline(lines, createWriteStream(path));
  const whole = await realpath(path).catch(() => path);
  const partial = `${whole}.${process.pid}.partial`;
  const removePartial = (): void => rmSync(partial, { force: true });
  for (const signal of ['SIGINT', 'SIGTERM'])
    process.once(signal, () => {
      removePartial();
      process.kill(process.pid, signal);
    });
  await pipeline(lines, createWriteStream(partial, { mode: 0o600, flush: true }))
    .then(() => rename(partial, whole))
    .finally(removePartial);
}

async function runRestore(
  path: string,
  { prefix, restart }: RestoreOptions,
  command: Command,
): Promise<void> {
  const { deckard, output } = sessionOf(command);
  const lines: number[] = [];
  let [matched, isRead, isInterrupted] = [0, false, false];
  async function* records(report: (status: () => string) => void): AsyncGenerator<BackupRecord> {
    const bytes = path === '-' ? process.stdin : createReadStream(path);
    // A byte that is no text fails its line's checksum, and that error names the line.
    for await (const checked of checkedLines(linesOf(decode(bytes, undefined, { fatal: false })))) {
      const record = recordIn(checked);
      if (!isRead) {
        lines.push(checked.line);
        if (prefix === undefined || prefixIn(record) === prefix) matched++;
        report(() => `Checked ${plural(checked.line, 'line')}`);
      }
      yield record;
    }
    isRead = true;
  }
  // Ending in the middle of a request would leave the next run in doubt whether that went in.
  for (const signal of ['SIGINT', 'SIGTERM'])
    process.once(signal, () => {
      if (!isRead) process.kill(process.pid, signal);
      isInterrupted = true;
      warn('stopping after the request that is under way');
    });

  let soFar: Restored | undefined;
  const totals = await withProgress(async (report) =>
    deckard.restore((await isPipe(path)) ? records(report) : () => records(report), {
      queuePrefix: prefix,
      restart,
      nameOf: (_, index) => `line ${lines[index]}`,
      onProgress(latest) {
        soFar = latest;
        if (isInterrupted) throw new Error('interrupted');
        report(`Restored ${listOf(latest)}`);
      },
    }),
  )
    .catch(withPrefixHint(prefix))
    .catch(({ message }: Error) => {
      const done = soFar
        ? `${listOf(soFar)} went in before that; run this again${restart ? ', without --restart,' : ''} to go on`
        : 'Nothing is known to have gone in';
      throw new Error(`${message}. ${done}`);
    });
  if (prefix !== undefined && matched === 0)
    throw new Error(`the export has nothing of the prefix ${JSON.stringify(prefix)}`);
  await reportRestored(output, totals, matched);
}

async function reportRestored(output: Output, totals: Restored, records: number): Promise<void> {
  const { existing, expired, doneBefore, readers } = totals;
  const advice =
    '--restart restores all of it, and so brings back what has been finished, removed or purged since';
  const wasRestored = doneBefore > 0 && doneBefore === records && readers === 0;
  const notes = [
    `Restored ${listOf(totals)}`,
    existing > 0 && `${existing.toLocaleString('en')} were there already`,
    expired > 0 && `${expired.toLocaleString('en')} had expired`,
    doneBefore > 0 && `${doneBefore.toLocaleString('en')} were done by an earlier run`,
  ];
  if (!wasRestored || output.isJson) await output.result(totals, notes.filter(Boolean).join('; '));
  if (wasRestored)
    throw new Error(`this export was restored here already, so nothing was changed. ${advice}`);
  if (doneBefore > 0) warn(advice);
}

function listOf(
  counts: Pick<Restored, 'settings' | 'messages' | 'remembered' | 'deadLetters'>,
): string {
  const { settings, messages, remembered, deadLetters } = counts;
  return [
    plural(messages, 'message'),
    deadLetters > 0 && plural(deadLetters, 'dead letter'),
    remembered > 0 && plural(remembered, 'remembered id'),
    settings > 0 && `the settings of ${plural(settings, 'queue or prefix', 'queues and prefixes')}`,
  ]
    .filter(Boolean)
    .join(', ');
}

const withPrefixHint =
  (prefix: string | undefined) =>
  (error: unknown): never => {
    const isOutside =
      hasCode(error, 'permission_denied') && error.message.includes("token's prefixes");
    throw isOutside && prefix === undefined
      ? new Error(`${error.message}; name one with --prefix`)
      : error;
  };
