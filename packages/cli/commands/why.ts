import type { Command } from 'commander';
import type { Explanation, Remedy } from '#client';
import { prefixOf } from '#contract';
import { withScope } from '../scope.ts';
import { define, scopeOf, sessionOf } from '../session.ts';
import { plural, shellWord } from '../terminal/text.ts';

interface Words {
  queue: string;
  prefix: string;
  id: string;
  setting: string;
  /** Ends the options, if a name could pass for one. */
  end: string;
}

const ADVICE: Record<Remedy, (words: Words) => string> = {
  resume: ({ queue, end }) => `To lift that: deckard resume ${end}${queue}`,
  resume_prefix: ({ prefix, end }) => `To lift that: deckard resume --prefix ${end}${prefix}`,
  unlock: ({ queue, end }) => `To lift that: deckard unlock ${end}${queue}`,
  unlock_prefix: ({ prefix, end }) => `To lift that: deckard unlock --prefix ${end}${prefix}`,
  raise: ({ queue, prefix, setting, end }) =>
    `To allow more: deckard config --${setting} N ${setting.startsWith('shared') ? `--prefix ${end}${prefix}` : end + queue}`,
  run_now: ({ queue, id, end }) => `To run it now: deckard run-now ${end}${queue} ${id}`,
  redrive: ({ queue, prefix, id, end }) =>
    `To bring it back: deckard dlq redrive --queue=${queue} --id=${id} ${end}${prefix}`,
  make_room: ({ prefix, end }) =>
    `To make room: deckard config --dlq-max-bytes SIZE --prefix ${end}${prefix}`,
  start_worker: () => 'Check that a worker is running, and that it names this queue or its prefix',
  add: () => 'Check the spelling, or add it',
};

export function whyCommand(program: Command): void {
  withScope(
    define(
      program,
      'why <queue> [id]',
      'Say why something is not being delivered, until when, and what to do',
      'why pages',
      'why sync acme --prefix',
    ),
  ).action(
    async (
      name: string,
      id: string | undefined,
      options: { prefix?: boolean },
      command: Command,
    ) => {
      const { deckard, output } = sessionOf(command);
      const explanations = deckard.why({ ...scopeOf(name, options), id });
      if (output.isJson) return void (await output.list(explanations, {}));
      // A prefix's queues mostly wait for the same few reasons, so each is told once.
      const groups = new Map<string, { first: Explanation; count: number }>();
      for await (const each of explanations) {
        const key = id === undefined ? `${each.cause} ${each.remedy}` : each.queue;
        const group = groups.get(key) ?? { first: each, count: 0 };
        groups.set(key, { ...group, count: group.count + 1 });
      }
      for (const { first, count } of groups.values())
        await output.result(first, told(first, count));
    },
  );
}

function told({ queue, id, cause, sentence, remedy }: Explanation, count: number): string {
  const others = count > 1 ? `, like ${plural(count - 1, 'other queue')}` : '';
  const words = {
    queue: shellWord(queue),
    prefix: shellWord(prefixOf(queue)),
    id: id === null ? 'ID' : shellWord(id),
    setting: cause.replaceAll('_', '-'),
    end: queue.startsWith('-') || id?.startsWith('-') ? '-- ' : '',
  };
  const advice = remedy ? ` ${ADVICE[remedy](words)}` : '';
  return `${queue}${id === null ? '' : ` ${id}`}${others}: ${sentence}${advice}`;
}
