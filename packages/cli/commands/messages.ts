import { type Command, Option } from 'commander';
import type { RequestOf } from '#client';
import { LIMITS } from '#contract';
import { refuseIfPrefix, withScope } from '../scope.ts';
import { define, scopeOf, sessionOf } from '../session.ts';
import { detailsOf, FOUND, LISTED, LISTED_WITH_QUEUE } from '../terminal/messages.ts';
import { plural } from '../terminal/text.ts';
import * as values from '../values.ts';
import { FAILURES } from './deliveries.ts';

interface ListOptions extends Pick<RequestOf<'list-messages'>, 'state'> {
  prefix?: boolean;
  limit: number;
}

async function failAsNotFound(command: Command): Promise<never> {
  await refuseIfPrefix(command);
  throw new Error(FAILURES.not_found);
}

export function messageCommands(program: Command): void {
  define(
    program,
    'get <queue> <id>',
    'Show one message, without leasing it',
    'get pages /news',
  ).action(async (queue: string, id: string, _, command: Command) => {
    const { deckard, output } = sessionOf(command);
    const reply = await deckard.getById({ queue, id });
    if (reply.message || output.isJson)
      await output.result(reply, reply.message ? detailsOf(reply.message) : '');
    if (!reply.found) await failAsNotFound(command);
  });

  define(
    program,
    'remove <queue> <id...>',
    'Remove messages, in any state',
    'remove pages /old /older',
  )
    .option(
      '--revoke',
      'also end their leases, so that they count against no limit and their ids are free, though a worker may still run',
    )
    .action(
      async (queue: string, ids: string[], { revoke }: { revoke?: boolean }, command: Command) => {
        const { deckard, output } = sessionOf(command);
        const reply = await deckard.remove({ queue, ids, revoke });
        await output.result(
          reply,
          `Removed ${reply.storageRemoved} of ${plural(new Set(ids).size, 'message')}`,
        );
        if (reply.storageRemoved === 0) await failAsNotFound(command);
      },
    );

  define(
    program,
    'run-now <queue> <id...>',
    'Put messages first in line, and wake those that are parked',
    'run-now sync acme',
  ).action(async (queue: string, ids: string[], _, command: Command) => {
    const { deckard, output } = sessionOf(command);
    const reply = await deckard.runNow({ queue, ids });
    await output.result(
      reply,
      `Woke ${reply.woken} of ${plural(reply.woken + reply.notFound, 'message')}`,
    );
    if (reply.woken === 0) await failAsNotFound(command);
  });

  define(
    program,
    'find <prefix> <id>',
    'Look for an id in every queue of a prefix, and show how it last went',
    'find sync acme',
  ).action(async (queuePrefix: string, id: string, _, command: Command) => {
    const { deckard, output } = sessionOf(command);
    if (await output.list(deckard.find({ queuePrefix, id }), FOUND)) return;
    throw new Error('no queue of the prefix holds it; dlq list --id shows whether it has died');
  });

  withScope(
    define(
      program,
      'messages <queue>',
      "List a queue's messages, without leasing them",
      'messages pages --state locked',
      'messages sync --prefix --state parked',
    ),
  )
    .addOption(
      new Option('--state <state>', 'only these').choices(['ready', 'leased', 'locked', 'parked']),
    )
    .option('--limit <count>', 'at most this many', values.count, 100)
    .action(async (name: string, options: ListOptions, command: Command) => {
      const { deckard, output } = sessionOf(command);
      const { prefix, state, limit } = options;
      const page = { state, limit: Math.min(limit + 1, LIMITS.batchItems) };
      const messages = deckard.listMessages({ ...scopeOf(name, options), ...page });
      await output.list(messages, prefix ? LISTED_WITH_QUEUE : LISTED, limit);
    });
}
