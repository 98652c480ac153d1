/** The key layout, and how a script is run on one shard of it. */

import { createHash } from 'node:crypto';
import { prefixOf } from '#contract';
import { engineDown, groupBy, QUEUE_LIMIT, STEP_LIMIT } from '#core';
import { linesOf } from './lines.ts';
import { scriptSource } from './scripts.ts';
import type { Transport } from './transport.ts';

const SHARD_KEYS = ['shard', 'agenda', 'names'];
const QUEUE_KEYS = ['entries', 'order', 'retention'];

/** With STEP_LIMIT and QUEUE_LIMIT, this bounds a script's run time, and keeps its request within Upstash's and ElastiCache's limits. */
const MAX_CHARACTERS = 2_000_000;

/**
 * A full Redis refuses a script's first write unless that is a delete, and none after it. Only adds
 * should be refused: pulling and removing are how room is made.
 */
const DESPITE_FULL_MEMORY = "redis.call('HDEL', KEYS[1], '')\n";

interface Script {
  source: string;
  sha: string;
}

const scripts = new Map<string, Script>();

function scriptOf(name: string, header: string): Script {
  let script = scripts.get(header + name);
  if (!script) {
    const source = header + scriptSource(name);
    script = { source, sha: createHash('sha1').update(source).digest('hex') };
    scripts.set(header + name, script);
  }
  return script;
}

export interface ShardOptions {
  keyPrefix: string;
  shardCount: number;
  /** Replaces Redis's clock, for tests. */
  now?: () => number;
}

export interface Item {
  queue: string;
  line: string;
}

export class Shards {
  readonly all: number[];
  readonly #transport: Transport;
  readonly #options: ShardOptions;
  readonly #layoutVersion: number;

  constructor(transport: Transport, options: ShardOptions, layoutVersion: number) {
    this.#transport = transport;
    this.#options = options;
    this.#layoutVersion = layoutVersion;
    this.all = Array.from({ length: options.shardCount }, (_, shard) => shard);
  }

  /** A prefix's queues share a shard, so that one script can take turns over them. */
  of(queue: string): number {
    if (this.all.length === 1) return 0;
    return createHash('sha1').update(prefixOf(queue)).digest().readUInt32BE() % this.all.length;
  }

  onQueue(name: string, queue: string, parameters = ''): Promise<string[]> {
    return this.run(name, this.of(queue), parameters, [[queue, '']]);
  }

  onEveryShard(name: string, parameters = ''): Promise<string[][]> {
    return Promise.all(this.all.map((shard) => this.run(name, shard, parameters)));
  }

  /** Returns the script's line for each queue. */
  async onQueues(name: string, queues: string[], parameters = ''): Promise<string[]> {
    const items = queues.map((queue) => ({ queue, line: '' }));
    return (await this.onItems(name, parameters, items)).lines;
  }

  /** Runs as few scripts as the items fit in. Each replies with a header and a line per item. */
  async onItems(
    name: string,
    parameters: string,
    items: Item[],
  ): Promise<{ headers: string[]; lines: string[] }> {
    const headers: string[] = [];
    const lines = items.map(() => '');
    const byQueue = groupBy(items.keys(), (index) => (items[index] as Item).queue);
    const runs = [...groupBy(byQueue, ([queue]) => this.of(queue))].map(async ([shard, queues]) => {
      for (const batch of batchesOf(items, queues)) {
        const input = batch.map(([queue, indexes]): [string, string] => [
          queue,
          indexes.map((index) => items[index]?.line).join('\n'),
        ]);
        const [header, body] = await this.run(name, shard, parameters, input);
        headers.push(header as string);
        const replies = linesOf(body).values();
        for (const [, indexes] of batch)
          for (const index of indexes) lines[index] = replies.next().value as string;
      }
    });
    await Promise.all(runs);
    return { headers, lines };
  }

  async run(
    name: string,
    shard: number,
    parameters: string,
    queues: [name: string, items: string][] = [],
  ): Promise<string[]> {
    // The hash tag comes first, so braces in a queue's name cannot move its keys to another slot.
    const tag = `{${this.#options.keyPrefix}:v${this.#layoutVersion}:${shard}/${this.all.length}}`;
    const keys = [
      ...SHARD_KEYS.map((kind) => `${tag}:${kind}`),
      ...queues.flatMap(([queue]) => [
        ...QUEUE_KEYS.map((kind) => `${tag}:${kind}:${queue}`),
        `${tag}:turns:${prefixOf(queue)}`,
      ]),
    ];
    const args = [String(this.#options.now?.() ?? ''), parameters, ...queues.flat()];
    try {
      const reply = await this.#evaluate(name, keys, args);
      // Anything else, such as a proxy's own answer, must not pass for an empty result.
      if (!Array.isArray(reply)) throw new Error('the reply is not a list');
      return reply;
    } catch (error) {
      throw engineDown('cache', `${name}: ${(error as Error).message}`);
    }
  }

  /** Sends a script again only after Redis has said that it changed nothing. */
  async #evaluate(name: string, keys: string[], args: string[], preamble = ''): Promise<unknown> {
    const { source, sha } = scriptOf(name, this.#transport.scriptHeader + preamble);
    try {
      return await this.#transport.send('EVALSHA', sha, keys, args).catch((error: Error) => {
        if (!error.message.includes('NOSCRIPT')) throw error;
        return this.#transport.send('EVAL', source, keys, args);
      });
    } catch (error) {
      const isFull = (error as Error).message.includes('OOM command not allowed');
      if (!isFull || name === 'index' || preamble) throw error;
      return this.#evaluate(name, keys, args, DESPITE_FULL_MEMORY);
    }
  }
}

/** A queue, and the indexes of some of its items. */
type Share = [queue: string, indexes: number[]];

/** Cuts the shares up so that each batch fits one script. */
function* batchesOf(items: Item[], shares: Share[]): Generator<Share[]> {
  let [batch, count, characters]: [Share[], number, number] = [[], 0, 0];
  for (const [queue, indexes] of shares) {
    for (const index of indexes) {
      const isNewQueue = queue !== batch.at(-1)?.[0];
      if (
        count === STEP_LIMIT ||
        characters >= MAX_CHARACTERS ||
        (isNewQueue && batch.length === QUEUE_LIMIT)
      ) {
        yield batch;
        [batch, count, characters] = [[], 0, 0];
      }
      if (isNewQueue || count === 0) batch.push([queue, []]);
      batch.at(-1)?.[1].push(index);
      count++;
      characters += (items[index] as Item).line.length;
    }
  }
  if (count > 0) yield batch;
}
