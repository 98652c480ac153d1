import type { Command } from 'commander';
import { fromEnvironment } from '#client/options';
import type { DatabaseOptions } from '../import/database.ts';
import type { Source } from '../import/source.ts';
import type { Totals } from '../import/transfer.ts';
import { define, sessionOf } from '../session.ts';
import { warn, withProgress } from '../terminal/dialogue.ts';
import { plural, shortened } from '../terminal/text.ts';

interface Options extends DatabaseOptions {
  dryRun?: boolean;
  restart?: boolean;
  encoding?: string;
}

export function importCommand(program: Command): void {
  define(
    program,
    'import [source...]',
    "Copy the original Deckard's messages from its MongoDB, or from files that mongoexport wrote",
    'import mongodb://127.0.0.1:27017/deckard --dry-run',
    'import queue_configuration.jsonl queue.jsonl',
  )
    .addHelpText(
      'after',
      '\nWith no source it reads DECKARD_IMPORT_URI, which keeps a password out of sight.',
    )
    .option('--dry-run', 'only read and check the source; needs no deployment')
    .option('--restart', 'also send what earlier runs sent, which brings back removed messages')
    .option('--database <name>', "(default: the URI's, or deckard)")
    .option('--collection <name>', 'of messages', 'queue')
    .option('--configuration-collection <name>', 'of settings (default: "queue_configuration")')
    .option('--encoding <name>', 'of files (default: UTF-8, or as a byte-order mark says)')
    .action(runImport);
}

async function runImport(given: string[], options: Options, command: Command): Promise<void> {
  const names = given.length > 0 ? given : [fromEnvironment('DECKARD_IMPORT_URI') ?? []].flat();
  if (names.length === 0) command.error('error: give a MongoDB URI, or files');
  const { deckard, output } = sessionOf(command);
  const { dryRun = false, restart = false } = options;
  const { Totals, transfer } = await import('../import/transfer.ts');
  const totals = new Totals();
  let hasEarlierCopy = false;

  const transferAll = (sources: Source[]): Promise<void> =>
    withProgress(async (report) => {
      const size = sources.reduce((sum, source) => sum + (source.size ?? 0), 0);
      const onProgress = (): void =>
        report(
          `Read ${plural(totals.read, 'document')}${size ? ` of ${size.toLocaleString('en')}` : ''}`,
        );
      for (const source of sources) {
        const isEarlier = await transfer(source, {
          deckard: dryRun ? undefined : deckard,
          restart,
          totals,
          onProgress,
          onRejected: ({ where, document }, why) => warn(`${where}${keyOf(document)}: ${why}`),
        });
        hasEarlierCopy ||= isEarlier;
      }
    });

  process.once('SIGINT', () => {
    warn('interrupted. Run the same command again to go on');
    process.kill(process.pid, 'SIGINT');
  });
  try {
    await withSources(names, options, transferAll);
  } finally {
    if (totals.read > 0 || output.isJson)
      await output.result({ ...totals }, rowsOf(totals, dryRun));
  }
  if (totals.read === 0) warn('the source holds no documents');
  if (hasEarlierCopy)
    throw new Error(
      'the deployment holds an earlier copy, as after a rehearsal, which was not brought up to date. To replace it, purge its queues and import with --restart',
    );
  if (totals.doneBefore > 0) warn('--restart would also send what an earlier run has sent');
  if (totals.rejected > 0)
    throw new Error(`${plural(totals.rejected, 'document')} could not be taken`);
}

async function withSources(
  names: string[],
  options: Options,
  use: (sources: Source[]) => Promise<void>,
): Promise<void> {
  // Any scheme counts as a URI, so that a mistyped one is not quoted as a missing file, password and all.
  const uri = names.find((name) => name.includes('://'));
  if (uri === undefined) {
    const { fileSource } = await import('../import/file.ts');
    return use(await Promise.all(names.map((path) => fileSource(path, options.encoding))));
  }
  if (names.length > 1) throw new Error('give either one MongoDB URI, or files');
  const { withDatabase } = await import('../import/database.ts');
  return withDatabase(uri, options, use);
}

function keyOf(document: unknown): string {
  const { queue, id } = Object(document) as Record<string, unknown>;
  return typeof queue === 'string' && typeof id === 'string'
    ? ` (queue ${shortened(queue)}, id ${shortened(id)})`
    : '';
}

function rowsOf(totals: Totals, isDryRun: boolean): string[][] {
  const done = isDryRun ? 'to import' : 'imported';
  const counts = {
    [`Messages ${done}`]: totals.messages,
    [`Queue limits ${done}`]: totals.limits,
    'Already there, and left alone': totals.existing,
    'Done by an earlier run': totals.doneBefore,
    'Expired, and left out': totals.expired,
    Rejected: totals.rejected,
  };
  return Object.entries(counts)
    .filter(([, count], row) => row === 0 || count > 0)
    .map(([label, count]) => [label, count.toLocaleString('en')]);
}
