import { type Command, Option } from 'commander';
import type { ReplyOf, RequestOf } from '#client';
import { checkScope, refuseIfPrefix, withScopeOptions } from '../scope.ts';
import { define, scopeOf, sessionOf } from '../session.ts';
import { warn } from '../terminal/dialogue.ts';
import { PULLED } from '../terminal/messages.ts';
import { relative } from '../terminal/text.ts';
import * as values from '../values.ts';

export const FAILURES = {
  lease_lost: 'the message is not leased, or the receipt is of another delivery',
  not_found: 'there is no such message',
  unreadable_record: 'its stored record is damaged, or was written by a later release',
};

interface PullOptions {
  prefix?: boolean;
  amount?: number;
  lease?: number;
  wait?: number;
  minScore?: number;
  maxScore?: number;
}

interface LockOptions {
  lock?: number;
  lockUntil?: number;
  lockQueue?: number;
  lockPrefix?: number;
}

interface SettleOptions
  extends LockOptions,
    Pick<
      RequestOf<'ack'>,
      'receipt' | 'score' | 'breakpoint' | 'reason' | 'reasonCode' | 'deadLetter' | 'park'
    > {
  defaultLock?: number;
  remove?: boolean;
}

export function deliveryCommands(program: Command): void {
  withScopeOptions(
    define(
      program,
      'pull <queue>',
      'Lease the messages with the lowest scores',
      'pull pages --amount 10 --lease 1m',
      'pull sites --prefix --wait 20s --json',
    ),
    'take turns over the queues of this prefix',
  )
    .option('-n, --amount <count>', 'at most this many (default: 1)', values.count)
    .option('--lease <duration>', 'how long they are yours (default: 5m)', values.duration)
    .option('--wait <duration>', 'wait for one, up to 20s', values.duration)
    .option('--min-score <number>', 'only scores from this one up', values.number)
    .option('--max-score <number>', 'only scores up to this one', values.number)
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
      const doubt = reply.messages.length === 0 && (await checkScope(command));
      if (doubt) warn(doubt);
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
      'ack pages /news --verdict done',
    ),
    'ack',
  ).addOption(
    new Option(
      '--verdict <verdict>',
      'done: a message that recurs waits for its next time, and any other is removed. returned: the same, but one that does not recur and was acked before is parked (default: it is requeued)',
    )
      .choices(['done', 'returned'])
      .conflicts(['remove', 'lock', 'lockUntil']),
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
    .addOption(
      new Option(
        '--verdict <verdict>',
        'retry: it keeps its score and backs off (default: it goes first again)',
      )
        .choices(['retry'])
        .conflicts(['remove', 'deadLetter', 'park']),
    )
    .option('--park', 'hold it back until run-now wakes it')
    .addOption(new Option('--dead-letter', 'move it to the dead-letter queue').conflicts('remove'));

  withLocks(
    define(
      program,
      'release <queue> <id>',
      'Hand a delivery back, or put it off, with no attempt used',
      'release sync acme --receipt Zk3… --lock 30s',
    ).requiredOption('--receipt <receipt>', 'that of the delivery'),
  ).action(
    async (
      queue: string,
      id: string,
      options: LockOptions & { receipt: string },
      command: Command,
    ) => {
      const { deckard } = sessionOf(command);
      const { results } = await deckard.release({
        messages: [{ queue, id, ...fieldsOf(options) }],
      });
      await report(command, results[0] as ReplyOf<'ack'>, 'Released');
    },
  );
}

function withLocks(definition: Command): Command {
  return definition
    .option('--lock <duration>', 'hold it back for this long', values.duration)
    .option('--lock-until <time>', 'or until a time such as 2026-12-25T08:00Z', values.time)
    .option('--lock-queue <duration>', 'hold its whole queue back for this long', values.duration)
    .option(
      '--lock-prefix <duration>',
      "hold all of its prefix's queues back for this long",
      values.duration,
    )
    .option('--breakpoint <text>', 'replace its breakpoint')
    .option('--reason <text>', 'why');
}

function fieldsOf<Options extends LockOptions>({
  lock,
  lockUntil,
  lockQueue,
  lockPrefix,
  ...rest
}: Options): Omit<Options, keyof LockOptions> {
  return {
    ...rest,
    lockMs: lock,
    lockUntilMs: lockUntil,
    lockQueueMs: lockQueue,
    lockPrefixMs: lockPrefix,
  } as Omit<Options, keyof LockOptions>;
}

function settleCommand(definition: Command, name: 'ack' | 'nack'): Command {
  return withLocks(definition)
    .option('--receipt <receipt>', 'settle only that delivery (default: the current one)')
    .option('--score <number>', 'requeue it with this score', values.number)
    .option('--reason-code <code>', 'its label in metrics, such as http_503')
    .option('--remove', 'remove it instead of requeueing it')
    .action(async (queue: string, id: string, options: SettleOptions, command: Command) => {
      const { deckard } = sessionOf(command);
      const { defaultLock, remove, ...fields } = fieldsOf(options);
      const reply = await deckard[name]({
        queue,
        id,
        ...fields,
        defaultLockMs: defaultLock,
        removeMessage: remove,
      });
      await report(command, reply, name === 'ack' ? 'Acked' : 'Nacked');
    });
}

async function report(command: Command, reply: ReplyOf<'ack'>, success: string): Promise<void> {
  const { output } = sessionOf(command);
  // With no receipt, a removal succeeds even if there is nothing to remove.
  if (reply.removalResponse?.storageRemoved === 0) await refuseIfPrefix(command);
  if (reply.success || output.isJson) await output.result(reply, success);
  if (reply.failure === 'not_found') await refuseIfPrefix(command);
  if (reply.failure) throw new Error(`${reply.failure}: ${FAILURES[reply.failure]}`);
}
