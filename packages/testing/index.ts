/** A whole queue in memory, for users' own tests. It reads no environment variable. */

import { nanoid } from 'nanoid';
import { memoryCache } from '#cache/memory/cache';
import { Deckard } from '#client';
import { type Context, type Log, runTask, sleep, TASKS } from '#core';
import { startServer } from '#server';
import { MemoryStorage } from '#storage/memory/storage';

const TASK_DELAY_MS = 100;

const SILENT: Log = { debug() {}, info() {}, warn() {}, error() {}, with: () => SILENT };

export interface TestQueue<Payload> {
  /** On a free port of loopback, for code that makes a client of its own. */
  url: string;
  deckard: Deckard<Payload>;
  /** Moves the queue's clock on, so that locks, leases and TTLs end, and runs the housekeeper. */
  advance(ms: number): Promise<void>;
  stop(): Promise<void>;
}

export async function startTestQueue<Payload = Record<string, unknown>>(): Promise<
  TestQueue<Payload>
> {
  let aheadMs = 0;
  const now = (): number => Date.now() + aheadMs;
  const [cache, storage] = [await memoryCache(now), new MemoryStorage()];
  const context: Context = {
    cache,
    storage,
    inMemory: [cache, storage],
    log: SILENT,
    patrolBudget: { unitsPerMinute: 1, unitsPerCommand: 0 },
    now,
    sleep,
    random: Math.random,
    token: nanoid,
  };
  const taskDelaysMs = Object.fromEntries(TASKS.map((task) => [task, TASK_DELAY_MS]));
  const { url, stop } = await startServer(context, {
    host: '127.0.0.1',
    port: 0,
    authToken: undefined,
    taskDelaysMs,
  });
  return {
    url,
    // It takes any token, and with one the client looks for no credentials.
    deckard: new Deckard<Payload>({ url, token: 'test' }),
    async advance(ms) {
      aheadMs += Math.ceil(ms);
      for (const task of TASKS) await runTask(context, task, () => true);
    },
    stop,
  };
}
