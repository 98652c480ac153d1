/** Runs the scripts that lua/lib/items.lua shapes. */
import { type Entry, type MessageKey, type Outcome, zip } from '#core';
import { decodeEntry } from './entry-line.ts';
import { linesOf } from './lines.ts';
import type { Shards } from './shards.ts';

/** Runs a script's step on each message. */
export async function forEachItem<T extends MessageKey>(
  shards: Shards,
  script: string,
  keys: T[],
  encode: (item: T) => string = () => '',
  parameters = '',
): Promise<{ outcomes: Outcome[]; recovered: boolean }> {
  const items = keys.map((key) => ({ queue: key.queue, line: `${key.id}\t${encode(key)}` }));
  const { headers, lines } = await shards.onItems(script, parameters, items);
  return {
    outcomes: zip(keys, lines).map(([{ queue, id }, reply]) => ({
      applied: reply[0] === '1',
      entry: reply.length > 1 ? decodeEntry(queue, id, reply.slice(1)) : undefined,
    })),
    recovered: headers.every((recovered) => recovered === '1'),
  };
}

export async function outcomesOf<T extends MessageKey>(
  ...call: Parameters<typeof forEachItem<T>>
): Promise<Outcome[]> {
  return (await forEachItem(...call)).outcomes;
}

/** Runs a script that answers with some of one queue's entries. */
export async function listEntries(
  shards: Shards,
  script: string,
  queue: string,
  parameters = '',
): Promise<Entry[]> {
  const [, body] = await shards.onQueue(script, queue, parameters);
  return linesOf(body).map((withId) => {
    const end = withId.indexOf('\t');
    return decodeEntry(queue, withId.slice(0, end), withId.slice(end + 1));
  });
}
