/** Runs the scripts that lua/lib/items.lua shapes. */

import type { Entry, MessageKey, Outcome, TakeBackResult, TakenBack } from '#core';
import { decodeEntry } from './entry-line.ts';
import { linesOf, type Named } from './lines.ts';
import type { Caller, Shards } from './shards.ts';

export function outcomeIn(reply: string, { queue, id }: MessageKey): Outcome {
  const entry = reply.length > 1 ? decodeEntry(queue, id, reply.slice(1)) : undefined;
  return { applied: reply[0] === '1', entry };
}

/** Runs a script's step on each message. */
export async function forEachItem<T extends MessageKey>(
  shards: Shards,
  script: string,
  keys: T[],
  encode: (item: T) => string = () => '',
  parameters: Named = {},
  caller?: Caller,
): Promise<{ outcomes: Outcome[]; recovered: boolean }> {
  const lineOf = (key: T): string => `${key.id}\t${encode(key)}`;
  const outcomes: Outcome[] = [];
  const headers = await shards.onItems(
    script,
    parameters,
    keys,
    lineOf,
    (reply, index) => {
      outcomes[index] = outcomeIn(reply, keys[index] as T);
    },
    caller,
  );
  return { outcomes, recovered: headers.every((recovered) => recovered === '1') };
}

export async function outcomesOf<T extends MessageKey>(
  ...call: Parameters<typeof forEachItem<T>>
): Promise<Outcome[]> {
  return (await forEachItem(...call)).outcomes;
}

export interface Listed extends TakeBackResult {
  header: string;
  /** Whatever the script has put after the list. */
  trailer: string;
  entries: Entry[];
}

/** Runs a script that answers with `Items.reply`, on some queues of one shard. */
export async function listEntries(
  shards: Shards,
  script: string,
  queues: string[],
  parameters: Named = {},
  items: string[] = [],
  caller?: Caller,
): Promise<Listed> {
  const input = queues.map((queue, index): [string, string] => [queue, items[index] ?? '']);
  const [header = '', body, trailer = ''] = await shards.run(
    script,
    shards.of(queues[0] as string),
    parameters,
    input,
    caller,
  );
  const listed: Listed = { header, trailer, entries: [], outOfAttempts: [], takenBack: [] };
  for (const each of linesOf(body)) {
    const [kind = '', number = '', id = ''] = each.split('\t', 3);
    const queue = queues[Number(number) - 1] as string;
    const rest = each.slice(kind.length + number.length + id.length + 3);
    if (kind === 'back') listed.takenBack.push({ queue, id, from: rest as TakenBack['from'] });
    else listed[kind === 'out' ? 'outOfAttempts' : 'entries'].push(decodeEntry(queue, id, rest));
  }
  return listed;
}
