import { type Command, Option } from 'commander';
import type { DeadLetter, DeadLetterFilter, ReplyOf } from '#client';
import { deadLetterPages, RedriveTotals, redriveNewest } from '#client/dead-letter-pages';
import { causeSchema, LIMITS } from '#contract';
import { Archive } from '../archive.ts';
import { define, sessionOf } from '../session.ts';
import { withProgress } from '../terminal/dialogue.ts';
import { type Columns, toJson } from '../terminal/output.ts';
import { plural, relative, shortened } from '../terminal/text.ts';
import * as values from '../values.ts';

const COLUMNS: Columns<DeadLetter> = {
  POSITION: ({ position }) => position,
  DIED: ({ deadAtMs }) => relative(deadAtMs),
  QUEUE: ({ message }) => message.queue,
  ID: ({ message }) => message.id,
  CAUSE: ({ cause }) => cause,
  REASON: ({ reason }) => shortened(reason),
};

interface FilterOptions extends Pick<DeadLetterFilter, 'queue' | 'id' | 'cause' | 'ignoreCase'> {
  reason?: string;
  pattern?: string;
  since?: number;
  until?: number;
}

interface RedriveOptions extends FilterOptions {
  to?: string;
  spread?: number;
}

interface ConsumeOptions {
  output: string;
  reader: string;
  cleanConsumed?: boolean;
  follow?: boolean;
  wait?: boolean;
  lease?: number;
}

const filterOf = (options: FilterOptions): DeadLetterFilter => ({
  queue: options.queue,
  id: options.id,
  cause: options.cause,
  reasonContains: options.reason,
  ignoreCase: options.ignoreCase,
  reasonPattern: options.pattern,
  startAtMs: options.since,
  endAtMs: options.until,
});

function withFilters(command: Command): Command {
  return command
    .option('--queue <queue>', 'only from this queue', values.filter)
    .option('--id <id>', 'only messages with this id', values.filter)
    .addOption(new Option('--cause <cause>', 'only with this cause').choices(causeSchema.options))
    .option('--reason <text>', 'only with this text in the reason', values.filter)
    .option('--ignore-case', 'let --reason match in any case')
    .option('--pattern <pattern>', 'only of this group of dlq summary', values.filter)
    .option('--since <time>', 'such as 2026-12-25T08:00Z, or 2h for two hours ago', values.instant)
    .option('--until <time>', 'likewise', values.instant);
}

export function dlqCommands(program: Command): void {
  const dlq = define(program, 'dlq', "Work with a prefix's dead letters", 'dlq stats sites');

  withFilters(
    define(
      dlq,
      'list <prefix>',
      'List dead letters, oldest first',
      'dlq list sites --since 2h --reason 503',
    ),
  )
    .option('--limit <count>', 'at most this many', values.count, 100)
    .action(
      async (queuePrefix: string, options: FilterOptions & { limit: number }, command: Command) => {
        const { deckard, output } = sessionOf(command);
        const entries = deckard.listDeadLetters({
          queuePrefix,
          ...filterOf(options),
          amount: options.limit + 1,
        });
        await output.list(entries, COLUMNS, options.limit);
      },
    );

  withFilters(
    define(dlq, 'summary <prefix>', 'Group dead letters by reason', 'dlq summary sites --since 2h'),
  ).action(async (queuePrefix: string, options: FilterOptions, command: Command) => {
    const { deckard, output } = sessionOf(command);
    const summary = await deckard.dlq.summary({ queuePrefix, ...filterOf(options) });
    const rows = summary.groups.map(({ count, pattern }) => [count, pattern]);
    const among = `of ${summary.done ? '' : 'a sample of '}${plural(summary.examined, 'dead letter')}`;
    await output.result(summary, [...rows, [summary.matched, `in all, ${among}`]]);
  });

  define(
    dlq,
    'stats <prefix>',
    'Measure the log, and show how far behind each reader is',
    'dlq stats sites',
  ).action(async (queuePrefix: string, _, command: Command) => {
    const { deckard, output } = sessionOf(command);
    const stats = await deckard.dlq.stats({ queuePrefix });
    await output.result(stats, rowsOf(stats));
  });

  withFilters(
    define(
      dlq,
      'redrive <prefix> [position...]',
      'Requeue dead letters: those given, or else all that match',
      'dlq redrive sites --reason 503 --spread 10m',
      'dlq redrive sites 17 18',
    ),
  )
    .option('--to <queue>', 'into this queue (default: their own)')
    .option('--spread <duration>', 'spread them over this long', values.duration)
    .action(redrive);

  define(
    dlq,
    'consume <prefix>',
    'Append dead letters to a JSON Lines file, from where the last run stopped',
    'dlq consume sites --output dead.jsonl --clean-consumed',
  )
    .requiredOption('-o, --output <file>', 'the file')
    .option('--clean-consumed', 'delete them from the log once they are on disk')
    .option('--reader <name>', 'the name that the position is saved under', 'cli')
    .option('--follow', 'wait for more, until interrupted')
    .option('--wait', 'wait for the lease of a run that crashed')
    .option(
      '--lease <duration>',
      'how long a crash keeps the next run out (default: 1m)',
      values.duration,
    )
    .action(consume);
}

function rowsOf(stats: ReplyOf<'dlq/stats'>): unknown[][] {
  return [
    ['entries', stats.entries],
    [
      'size',
      `${plural(stats.bytes, 'byte')}, ${Math.floor((100 * stats.bytes) / stats.maxBytes)}% of the limit${stats.full ? ', and full' : ''}`,
    ],
    ['held', stats.held ?? 'unknown'],
    ['oldest', relative(stats.oldestAtMs) || 'none'],
    ['cleaned', stats.cleanedEvents],
    ['dropped', stats.droppedEvents],
    ['expired', stats.expiredEvents],
    ...stats.readers.map(({ reader, position, open, cleans }) => [
      `reader ${reader}`,
      `at ${position} of ${stats.lastPosition}, ${open ? 'open' : 'closed'}${cleans ? ', cleans' : ''}`,
    ]),
  ];
}

async function redrive(
  queuePrefix: string,
  given: string[],
  options: RedriveOptions,
  command: Command,
): Promise<void> {
  const { deckard, output } = sessionOf(command);
  if (!given.every((text) => /^\d+$/.test(text)))
    command.error('error: a position must be a whole number');
  const search = { queuePrefix, ...filterOf(options) };
  const request = { queuePrefix, toQueue: options.to, spreadMs: options.spread };
  const totals = new RedriveTotals();
  const summary = (): string => `Redrove ${plural(totals.redriven, 'dead letter')}`;

  await withProgress(async (report) => {
    const positions = given.map(Number);
    if (positions.length > 0)
      return totals.add(await deckard.dlq.redrive({ ...search, ...request, positions }));
    // Without an end, the search would go on for as long as messages die.
    const { lastPosition: through } = await deckard.dlq.stats({ queuePrefix });
    const amount = LIMITS.batchItems;
    const pages = deadLetterPages(deckard, { ...search, through, amount });
    for await (const _ of redriveNewest(deckard, pages, { ...request, amount }, totals))
      report(summary);
  }).catch((error: Error) => {
    throw new Error(`${error.message}. ${summary()} before that`);
  });
  const left = [
    totals.exists > 0 && `${totals.exists} whose id is in the queue`,
    totals.superseded > 0 && `${totals.superseded} whose id died again later`,
  ].filter(Boolean);
  await output.result(
    totals,
    left.length > 0 ? `${summary()}, and left ${left.join(' and ')}` : summary(),
  );
  if (given.length > 0 && totals.notFound > 0)
    throw new Error(`${plural(totals.notFound, 'position')} held no entry`);
}

async function consume(
  queuePrefix: string,
  options: ConsumeOptions,
  command: Command,
): Promise<void> {
  const { deckard, output } = sessionOf(command);
  const { reader, cleanConsumed, follow, wait: waitForLease, lease: leaseMs } = options;
  const archive = await Archive.open(options.output);
  const stopping = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM']) process.on(name, () => stopping.abort());
  const archived = (count: number): string => `Archived ${plural(count, 'dead letter')}`;
  let count = 0;
  const summary = await withProgress((report) =>
    deckard.readDeadLetters(
      {
        queuePrefix,
        reader,
        cleanConsumed,
        follow,
        waitForLease,
        leaseMs,
        signal: stopping.signal,
        beforeCommit: () => archive.sync(),
      },
      (entry) => {
        report(archived(++count));
        return archive.append(toJson(entry));
      },
    ),
  ).finally(() => archive.close());
  await output.result(
    summary,
    archived(count) + (cleanConsumed ? `, and deleted ${summary.cleanedEvents} from the log` : ''),
  );
}
