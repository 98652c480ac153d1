import type { Command } from 'commander';
import { toSnakeCase } from '#client/camel-case';
import { type Configuration, LIMITS, prefixOf, SETTING_NAMES } from '#contract';
import { formatExactDuration } from '#contract/durations';
import { explain, type NamedSetting, SETTING_LIST, type Setting } from '#contract/settings';
import { formatSize } from '#contract/sizes';
import { define, PREFIX_OPTION, scopeOf, sessionOf } from '../session.ts';
import { confirm, withProgress } from '../terminal/dialogue.ts';
import { plural, relative } from '../terminal/text.ts';
import * as values from '../values.ts';

const CLEAR = 'none';

const AMOUNT_READERS = { count: values.count, duration: values.duration, size: values.bytes };

const flagOf = (name: string): string => name.replace(/_ms$/, '').replaceAll('_', '-');

const shown = ({ kind }: Setting, value: unknown): string =>
  kind === 'duration' ? formatExactDuration(Number(value)) : String(value);

/** `edit-queue` clears an amount that is negative, and a choice that is empty. */
function addSettingOption(command: Command, setting: NamedSetting): void {
  const { name, kind } = setting;
  if (kind === 'flag') return;
  const help = explain(setting, (value) =>
    kind === 'size' ? formatSize(Number(value)) : shown(setting, value),
  );
  if (typeof kind === 'object') {
    const read = (text: string): string => (text === CLEAR ? '' : text);
    command.option(`--${flagOf(name)} <choice>`, `${help} Choices: ${kind.join(', ')}.`, read);
  } else {
    const read = (text: string): number => (text === CLEAR ? -1 : AMOUNT_READERS[kind](text) || -1);
    command.option(`--${flagOf(name)} <${kind}>`, help, read);
  }
}

export function queueCommands(program: Command): void {
  define(program, 'count [queue]', 'Count the messages of one queue, or of all', 'count pages')
    .option(...PREFIX_OPTION)
    .action(async (name: string | undefined, options: { prefix?: boolean }, command: Command) => {
      const { deckard, output } = sessionOf(command);
      const reply = await deckard.count(scopeOf(name, options));
      await output.result(reply, String(reply.count));
    });

  define(program, 'queues [prefix]', 'List the queues that hold messages', 'queues sites')
    .option('--limit <count>', 'at most this many (default: all)', values.count)
    .action(
      async (queuePrefix: string | undefined, { limit }: { limit?: number }, command: Command) => {
        const { deckard, output } = sessionOf(command);
        await output.list(
          deckard.listQueues({ queuePrefix, limit: LIMITS.batchItems }),
          {
            QUEUE: ({ queue }) => queue,
            READY: ({ ready }) => ready,
            LEASED: ({ leased }) => leased,
            LOCKED: ({ locked }) => locked,
            PAUSED: ({ paused }) => (paused ? 'yes' : ''),
            PARKED: ({ parked }) => parked || '',
            'HELD BY': ({ heldBy }) => heldBy ?? '',
            UNTIL: ({ heldUntilMs }) => relative(heldUntilMs ?? null),
            'LAST PULL': ({ lastPullAtMs }) => relative(lastPullAtMs ?? null),
          },
          limit,
        );
      },
    );

  const config = define(
    program,
    'config <queue>',
    `Show a queue's settings, or change them. "${CLEAR}" clears one`,
    'config sync --interval 15m',
    'config sites --prefix --rate-limit 1 --max-attempts none',
  ).option(...PREFIX_OPTION);
  for (const setting of SETTING_LIST) addSettingOption(config, setting);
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

  define(
    program,
    'unlock <queue>',
    'Lift the lock that a worker has put on a queue',
    'unlock sites::a.test',
  )
    .option('--prefix', 'the lock on this whole prefix')
    .action(async (name: string, options: { prefix?: boolean }, command: Command) => {
      const { deckard, output } = sessionOf(command);
      const reply = await deckard.unlockQueue(scopeOf(name, options));
      if (reply.success || output.isJson) await output.result(reply, `Unlocked ${name}`);
      if (!reply.success) throw new Error('it has no lock; why shows what else holds it back');
    });

  define(program, 'purge <queue>', "Remove all of a queue's messages", 'purge pages --yes')
    .option('-y, --yes', 'do not ask')
    .option(...PREFIX_OPTION)
    .action(
      async (name: string, options: { yes?: boolean; prefix?: boolean }, command: Command) => {
        const { deckard, output } = sessionOf(command);
        const scope = scopeOf(name, options);
        const what = options.prefix ? `every queue of ${name}` : name;
        if (!options.yes)
          await confirm(
            `Remove ${plural((await deckard.count(scope)).count, 'message')} from ${what} at ${deckard.url}?`,
          );
        const removed = (count: number): string => `Removed ${plural(count, 'message')}`;
        const reply = await withProgress((report) =>
          deckard.purge(scope, { onProgress: (count) => report(removed(count)) }),
        );
        await output.result(reply, removed(reply.removed));
      },
    );
}

async function configure(
  name: string,
  options: { prefix?: boolean },
  command: Command,
): Promise<void> {
  const { deckard, output } = sessionOf(command);
  const scope = scopeOf(name, options);
  const given = toSnakeCase(options) as Record<string, unknown>;
  const changes = SETTING_NAMES.flatMap((setting) => {
    const value = given[setting.replace(/_ms$/, '')];
    return value === undefined ? [] : [[setting, value]];
  });
  if (changes.length > 0)
    await deckard.editQueue({ ...scope, configuration: Object.fromEntries(changes) });

  const reply = await deckard.getQueue(scope);
  const current = toSnakeCase(reply.configuration) as Configuration;
  const rows = SETTING_LIST.filter((setting) => current[setting.name]).map((setting) => [
    flagOf(setting.name),
    shown(setting, current[setting.name]),
  ]);
  await output.result(reply, rows.length > 0 ? rows : 'Nothing is set at this level');
}
