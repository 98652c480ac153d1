/** The shards of a run's Redis. Each runs the real scripts, and can lose its latest writes alone. */
import { createHash } from 'node:crypto';
import { type CommandReply, Keyspace } from '#cache/memory/keyspace';
import { embeddedTransport } from '#cache/memory/transport';
import { redisCache } from '#cache/redis/cache';
import { decodeEntry } from '#cache/redis/entry-line';
import { Shards } from '#cache/redis/shards';
import type { Transport } from '#cache/redis/transport';
import { type Cache, callAt, type Entry, type MessageKey } from '#core';

/** A script with its reply, or a command that undid a write. */
export type RedisStep =
  { source: string; keys: string[]; args: string[]; reply: unknown } | { command: string[] };

const HASH = { read: 'HGET', remove: 'HDEL', put: (key, field, old) => ['HSET', key, field, old] };
const SET = { read: 'ZSCORE', remove: 'ZREM', put: (key, name, old) => ['ZADD', key, old, name] };

/** For each command that writes: its kind of key, and which of its arguments name what it changes. */
const WRITES = {
  HSET: { ...HASH, first: 2, stride: 2 },
  HDEL: { ...HASH, first: 2, stride: 1 },
  ZADD: { ...SET, first: 3, stride: 2 },
  ZREM: { ...SET, first: 2, stride: 1 },
};

/** A command, or a change to a checker's own notes. */
type Undo = string[] | (() => void);

class Shard extends Keyspace {
  /** For each call that the shard has taken, how to undo it. */
  readonly calls: Undo[][] = [];
  latestCall = 0;
  /** What its keys start with. */
  tag = '';

  run(command: string[]): CommandReply {
    const [name, key] = command;
    const write = WRITES[name];
    if (!write) return super.run(command);
    this.tag ||= key.slice(0, key.indexOf('}') + 1);
    for (let index = write.first; index < command.length; index += write.stride) {
      const field = command[index];
      const old = super.run([write.read, key, field]);
      this.calls
        .at(-1)
        .push(old === null ? [write.remove, key, field] : write.put(key, field, old));
    }
    return super.run(command);
  }

  /** Returns the commands that it took. */
  undoLatest(calls: number): string[][] {
    const undos = this.calls.splice(-calls).flat().reverse();
    for (const undo of undos) Array.isArray(undo) ? super.run(undo) : undo();
    return undos.filter(Array.isArray);
  }
}

/** By SHA. Like the interpreter that has loaded them, these outlast a run. */
const sources = new Map<string, string>();

export class SimulatedRedis {
  /** All that has happened, for a real Redis to repeat. */
  readonly steps: RedisStep[] = [];
  readonly #shards: Shard[];
  readonly #cache: Cache;
  readonly #placement: Shards;
  readonly #shardByName = new Map<string, number>();
  #transports: Transport[];
  #calls = 0;
  #downShard: number | undefined;

  constructor(shardCount: number, now: () => number) {
    this.#shards = Array.from({ length: shardCount }, () => new Shard());
    const transport = { scriptHeader: '', send: this.#send.bind(this), close: async () => {} };
    const options = { keyPrefix: '', shardCount, now };
    this.#cache = redisCache(transport, options);
    this.#placement = new Shards(transport, options, 0);
  }

  async start(): Promise<void> {
    this.#transports = await Promise.all(this.#shards.map(embeddedTransport));
  }

  /** Takes a queue or a prefix. */
  shardOf(name: string): number {
    if (!this.#shardByName.has(name)) this.#shardByName.set(name, this.#placement.of(name));
    return this.#shardByName.get(name);
  }

  /** Calls a method of the Cache port. Only one call runs at a time. */
  call(path: string[], args: unknown[], downShard?: number): Promise<unknown> {
    this.#calls++;
    this.#downShard = downShard;
    return callAt(this.#cache, path, args);
  }

  /** Reads an entry without a script, so that looking changes nothing. */
  entryOf({ queue, id }: MessageKey): Entry | undefined {
    const shard = this.#shards[this.shardOf(queue)];
    const line = shard.run(['HGET', `${shard.tag}:entries:${queue}`, id]);
    return line === null ? undefined : decodeEntry(queue, id, line);
  }

  /** Makes a shard a replica that lacks its latest calls. Returns how many calls it still has. */
  rollBack(shard: number, calls: number): number {
    for (const command of this.#shards[shard].undoLatest(calls)) this.steps.push({ command });
    return this.#shards[shard].calls.length;
  }

  /**
   * A checker's notes by queue or prefix. What is set during a cache call is undone if that call is,
   * so the notes always tell what the shard should still know.
   */
  notesThatRollBack<Note>(initial: Note) {
    const notes = new Map<string, Note>();
    const get = (name: string): Note => notes.get(name) ?? initial;
    const update = (name: string, changes: Partial<Note>): void => {
      const old = get(name);
      this.#shards[this.shardOf(name)].calls.at(-1).push(() => notes.set(name, old));
      notes.set(name, { ...old, ...changes });
    };
    return { get, update };
  }

  async #send(command: 'EVAL' | 'EVALSHA', script: string, keys: string[], args: string[]) {
    const number = Number(keys[0].match(/:(\d+)\/\d+}/)[1]);
    if (number === this.#downShard) throw new Error('the shard is down');
    const shard = this.#shards[number];
    if (shard.latestCall !== this.#calls) shard.calls.push([]);
    shard.latestCall = this.#calls;

    if (command === 'EVAL') sources.set(createHash('sha1').update(script).digest('hex'), script);
    const source = command === 'EVAL' ? script : sources.get(script);
    if (!source) throw new Error('NOSCRIPT');
    const reply = await this.#transports[number].send(command, script, keys, args);
    this.steps.push({ source, keys, args, reply });
    return reply;
  }
}
