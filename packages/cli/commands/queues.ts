import type { Command } from 'commander';
import { toSnakeCase } from '#client/camel-case';
import { type Configuration, LIMITS, prefixOf } from '#contract';
import { formatDuration } from '#contract/durations';
import { define, scopeOf, sessionOf } from '../session.ts';
import { confirm, withProgress } from '../terminal/dialogue.ts';
import { plural } from '../terminal/text.ts';
import * as values from '../values.ts';

const CLEAR = 'none';

const amount =
  (read: (text: string) => number) =>
  (text: string): number =>
    text === CLEAR ? -1 : read(text) || -1;
const KINDS = {
  count: amount(values.count),
  duration: amount(values.duration),
  size: amount(values.bytes),
  choice: (text: string): string => (text === CLEAR ? '' : text),
};

/** `pause` and `resume` set the one that is missing. */
const SETTINGS: Record<
  Exclude<keyof Configuration, 'paused'>,
  [kind: keyof typeof KINDS, help: string]
> = {
  max_elements: ['count', 'evict messages beyond this many'],
  interval_ms: ['duration', 'lock a message for this long after an ack'],
  max_in_flight: ['count', 'at most this many leases at once'],
  rate_limit: ['count', 'at most this many deliveries in a window'],
  rate_window_ms: ['duration', 'that window (default: 1s)'],
  backoff_ms: ['duration', 'lock a message after a nack, doubling each time'],
  backoff_max_ms: ['duration', 'up to this long (default: 1h)'],
  max_attempts: ['count', 'give up after this many deliveries'],
  on_max_attempts: ['choice', 'dead_letter (default) or park'],
  dlq_segment_entries: ['count', 'with --prefix: the unit of cleaning (default: 1000)'],
  dlq_max_bytes: ['size', "with --prefix: the log's limit (default: 1GiB)"],
  dlq_retain_ms: ['duration', 'with --prefix: delete older dead letters'],
  dlq_full_policy: ['choice', 'with --prefix: hold (default), drop_newer or drop_older'],
};

const flagOf = (name: string): string => name.replace(/_ms$/, '').replaceAll('_', '-');

const PREFIX_OPTION = ['--prefix', 'every queue of this prefix'] as const;

export function queueCommands(program: Command): void {
  define(
    program,
    'count [queue]',
    'Count the messages of one queue, or of all',
    'count pages',
  ).action(async (queue: string | undefined, _, command: Command) => {
    const { deckard, output } = sessionOf(command);
    const reply = await deckard.count({ queue });
    await output.result(reply, String(reply.count));
  });

  define(program, 'queues [prefix]', 'List the queues that hold messages', 'queues sites')
    .option('--limit <count>', 'at most this many (default: all)', values.count)
    .action((queuePrefix: string | undefined, { limit }: { limit?: number }, command: Command) => {
      const { deckard, output } = sessionOf(command);
      return output.list(
        deckard.listQueues({ queuePrefix, limit: LIMITS.batchItems }),
        {
          QUEUE: ({ queue }) => queue,
          READY: ({ ready }) => ready,
          LEASED: ({ leased }) => leased,
          LOCKED: ({ locked }) => locked,
          PAUSED: ({ paused }) => (paused ? 'yes' : ''),
        },
        limit,
      );
    });

  const config = define(
    program,
    'config <queue>',
    `Show a queue's settings, or change them. "${CLEAR}" clears one`,
    'config sync --interval 15m',
    'config sites --prefix --rate-limit 1 --max-attempts none',
  ).option(...PREFIX_OPTION);
  for (const [name, [kind, help]] of Object.entries(SETTINGS))
    config.option<number | string>(`--${flagOf(name)} <${kind}>`, help, KINDS[kind]);
  config.action(configure);

  for (const [name, paused] of [
    ['pause', true],
    ['resume', false],
  ] as const) {
    define(
      program,
      `${name} <queue>`,
      paused ? 'Have pulls return nothing' : 'Lift a pause',
      `${name} sites --prefix`,
    )
      .option(...PREFIX_OPTION)
      .action(async (queue: string, options: { prefix?: boolean }, command: Command) => {
        const { deckard, output } = sessionOf(command);
        const reply = await deckard.editQueue({
          ...scopeOf(queue, options),
          configuration: { paused },
        });
        await output.result(reply, `${paused ? 'Paused' : 'Resumed'} ${queue}`);
        if (paused || options.prefix) return;
        const { configuration } = await deckard.getQueue({ queuePrefix: prefixOf(queue) });
        if (configuration.paused)
          throw new Error('its prefix is still paused; resume that with --prefix');
      });
  }

  define(program, 'purge <queue>', "Remove all of a queue's messages", 'purge pages --yes')
    .option('-y, --yes', 'do not ask')
    .action(async (queue: string, { yes }: { yes?: boolean }, command: Command) => {
      const { deckard, output } = sessionOf(command);
      if (!yes)
        await confirm(
          `Remove ${plural((await deckard.count({ queue })).count, 'message')} from ${queue} at ${deckard.url}?`,
        );
      const removed = (count: number): string => `Removed ${plural(count, 'message')}`;
      const reply = await withProgress((report) =>
        deckard.purge({ queue }, { onProgress: (count) => report(removed(count)) }),
      );
      await output.result(reply, removed(reply.removed));
    });
}

async function configure(
  name: string,
  options: { prefix?: boolean },
  command: Command,
): Promise<void> {
  const { deckard, output } = sessionOf(command);
  const scope = scopeOf(name, options);
  const given = toSnakeCase(options) as Record<string, unknown>;
  const changes = Object.keys(SETTINGS).flatMap((setting) => {
    const value = given[setting.replace(/_ms$/, '')];
    return value === undefined ? [] : [[setting, value]];
  });
  if (changes.length > 0)
    await deckard.editQueue({ ...scope, configuration: Object.fromEntries(changes) });

  const reply = await deckard.getQueue(scope);
  const rows = Object.entries(toSnakeCase(reply.configuration) as Configuration)
    .filter(([, value]) => value)
    .map(([setting, value]) => [
      flagOf(setting),
      setting.endsWith('_ms') ? formatDuration(Number(value)) : value,
    ]);
  await output.result(reply, rows.length > 0 ? rows : 'Nothing is set at this level');
}
