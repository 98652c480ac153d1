import { type Command, Option } from 'commander';
import type { Message, RequestOf } from '#client';
import { LIMITS } from '#contract';
import { define, scopeOf, sessionOf } from '../session.ts';
import type { Columns } from '../terminal/output.ts';
import { plural, relative, shortened } from '../terminal/text.ts';
import * as values from '../values.ts';

const FAILURES = {
  lease_lost: 'the message is not leased, or the receipt is of another delivery',
  not_found: 'there is no such message',
};

const contentOf = ({ payload, stringPayload, description }: Message): string =>
  shortened(
    Object.keys(payload).length > 0 ? JSON.stringify(payload) : stringPayload || description,
  );

const stateOf = ({ state, dueAtMs }: Message): string =>
  state === 'locked' && dueAtMs === null ? 'parked' : state;

const LISTED: Columns<Message> = {
  ID: ({ id }) => id,
  STATE: stateOf,
  DUE: ({ dueAtMs }) => relative(dueAtMs),
  SCORE: ({ score }) => score,
  ATTEMPT: ({ attempt }) => attempt,
  CONTENT: contentOf,
};

const PULLED: Columns<Message> = {
  QUEUE: ({ queue }) => queue,
  ID: ({ id }) => id,
  ATTEMPT: ({ attempt }) => attempt,
  RECEIPT: ({ receipt }) => receipt,
  BREAKPOINT: ({ breakpoint }) => shortened(breakpoint),
  CONTENT: contentOf,
};

interface PullOptions {
  prefix?: boolean;
  amount?: number;
  lease?: number;
  wait?: number;
  minScore?: number;
  maxScore?: number;
}

interface SettleOptions
  extends Pick<RequestOf<'ack'>, 'receipt' | 'score' | 'breakpoint' | 'reason' | 'deadLetter'> {
  lock?: number;
  defaultLock?: number;
  lockQueue?: number;
  remove?: boolean;
}

export function messageCommands(program: Command): void {
  define(
    program,
    'pull <queue>',
    'Lease the messages with the lowest scores',
    'pull pages --amount 10 --lease 1m',
    'pull sites --prefix --wait 20s --json',
  )
    .option('--prefix', 'take turns over the queues of this prefix')
    .option('-n, --amount <count>', 'at most this many (default: 1)', values.count)
    .option('--lease <duration>', 'how long they are yours (default: 5m)', values.duration)
    .option('--wait <duration>', 'wait for one, up to 20s', values.duration)
    .option('--min-score <number>', 'only scores from this one up', values.score)
    .option('--max-score <number>', 'only scores up to this one', values.score)
    .action(async (name: string, options: PullOptions, command: Command) => {
      const { deckard, output } = sessionOf(command);
      const { amount, lease, wait, minScore, maxScore } = options;
      const reply = await deckard.pull({
        ...scopeOf(name, options),
        amount,
        ackDeadlineMs: lease,
        waitMs: wait,
        minScore,
        maxScore,
      });
      const next = reply.nextDueAtMs ? ` The next may be ${relative(reply.nextDueAtMs)}.` : '';
      if (output.isJson || reply.messages.length === 0)
        await output.result(reply, `Nothing is deliverable.${next}`);
      else await output.list(reply.messages, PULLED);
    });

  settleCommand(
    define(
      program,
      'ack <queue> <id>',
      'Settle a delivery that went well',
      'ack sync acme --lock 15m --breakpoint page-2',
      'ack pages /news --remove',
    ),
    'ack',
  );
  settleCommand(
    define(
      program,
      'nack <queue> <id>',
      'Settle a delivery that failed',
      'nack pages /news --reason "HTTP 500" --lock 30s',
    ),
    'nack',
  )
    .option(
      '--default-lock <duration>',
      'the lock if there is no --lock, and no backoff on its queue',
      values.duration,
    )
    .addOption(new Option('--dead-letter', 'move it to the dead-letter queue').conflicts('remove'));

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
    if (!reply.found) throw new Error(FAILURES.not_found);
  });

  define(
    program,
    'remove <queue> <id...>',
    'Remove messages, in any state',
    'remove pages /old /older',
  ).action(async (queue: string, ids: string[], _, command: Command) => {
    const { deckard, output } = sessionOf(command);
    const reply = await deckard.remove({ queue, ids });
    await output.result(
      reply,
      `Removed ${reply.storageRemoved} of ${plural(new Set(ids).size, 'message')}`,
    );
    if (reply.storageRemoved === 0) throw new Error(FAILURES.not_found);
  });

  define(
    program,
    'messages <queue>',
    "List a queue's messages, without leasing them",
    'messages pages --state locked',
  )
    .addOption(new Option('--state <state>', 'only these').choices(['ready', 'leased', 'locked']))
    .option('--limit <count>', 'at most this many', values.count, 100)
    .action(
      (
        queue: string,
        { state, limit }: { state?: Message['state']; limit: number },
        command: Command,
      ) => {
        const { deckard, output } = sessionOf(command);
        return output.list(
          deckard.listMessages({ queue, state, limit: Math.min(limit + 1, LIMITS.batchItems) }),
          LISTED,
          limit,
        );
      },
    );
}

function settleCommand(definition: Command, name: 'ack' | 'nack'): Command {
  return definition
    .option('--receipt <receipt>', 'settle only that delivery (default: the current one)')
    .option('--score <number>', 'requeue it with this score', values.score)
    .option('--lock <duration>', 'hold it back for this long', values.duration)
    .option('--lock-queue <duration>', 'hold its whole queue back for this long', values.duration)
    .option('--breakpoint <text>', 'replace its breakpoint')
    .option('--reason <text>', 'why')
    .option('--remove', 'remove it instead of requeueing it')
    .action(
      async (
        queue: string,
        id: string,
        { lock, defaultLock, lockQueue, remove, ...fields }: SettleOptions,
        command: Command,
      ) => {
        const { deckard, output } = sessionOf(command);
        const reply = await deckard[name]({
          queue,
          id,
          ...fields,
          lockMs: lock,
          defaultLockMs: defaultLock,
          lockQueueMs: lockQueue,
          removeMessage: remove,
        });
        if (reply.success || output.isJson)
          await output.result(reply, name === 'ack' ? 'Acked' : 'Nacked');
        if (reply.failure) throw new Error(`${reply.failure}: ${FAILURES[reply.failure]}`);
      },
    );
}

function detailsOf(message: Message): unknown[][] {
  const { diagnostics } = message;
  const json = (map: object): string => (Object.keys(map).length > 0 ? JSON.stringify(map) : '');
  const rows = Object.entries({
    queue: message.queue,
    id: message.id,
    state: stateOf(message),
    due: relative(message.dueAtMs),
    expires: relative(message.expiresAtMs),
    score: message.score,
    attempt: message.attempt,
    timeouts: message.timeouts || '',
    acks: `${diagnostics.acks} (${diagnostics.consecutiveAcks} in a row)`,
    nacks: `${diagnostics.nacks} (${diagnostics.consecutiveNacks} in a row)`,
    breakpoint: message.breakpoint,
    description: message.description,
    payload: json(message.payload),
    string_payload: message.stringPayload,
    metadata: json(message.metadata),
  });
  return rows.filter(([, value]) => value !== '');
}
