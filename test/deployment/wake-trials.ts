/** Trials of waking, on a `woken` deployment with a worker for the prefix `sync`. Tests and the benchmark share them. */
import { setTimeout as sleep } from 'node:timers/promises';
import { uniqueName } from '../support/engines.ts';
import { redisCommand } from '../support/servers.ts';
import { numbered } from '../support/service.ts';

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const SYNC = { Sync: { queuePrefix: 'sync', maxWorkers: 20 } };

/** Longer than any wait that is promised, so that a miss shows as a figure. */
const PATIENCE_MS = 5 * MINUTE_MS;

export const newQueue = () => `sync::${uniqueName()}`;

/** Removes what a trial left, and waits out the wake-ups that are still on their way. */
export async function tidy(it, queue: string) {
  await it.call('purge', { queue });
  await it.pass(PATIENCE_MS, () => it.cloud.sqs.queues[0].nextAtMs() === Infinity);
  await it.pass(2000);
}

async function msUntilRun(it, index: number, fromMs: number) {
  const run = await it.nextRun(fromMs - it.now() + PATIENCE_MS, index);
  return (run?.atMs ?? Infinity) - fromMs;
}

/** Each of these makes a message wait for `ms`, and returns when the wait ends, by the service's clock. */
export const WAITS = {
  async lock(it, queue: string, ms: number) {
    it.handle = () => ({ verdict: 'again', afterMs: ms });
    await it.add(queue, 1);
    await it.nextRun(PATIENCE_MS, 0);
    return (await it.call('get-by-id', { queue, id: it.runs[0].id })).message.due_at_ms;
  },
  async backoff(it, queue: string, ms: number) {
    await it.configure(queue, { backoff_ms: ms });
    it.handle = () => ({ verdict: 'throw' });
    await it.add(queue, 1);
    await it.nextRun(PATIENCE_MS, 0);
    return (await it.call('get-by-id', { queue, id: it.runs[0].id })).message.due_at_ms;
  },
  async 'rate limit'(it, queue: string, ms: number) {
    await it.configure(queue, { rate_limit: 1, rate_window_ms: ms });
    await it.add(queue, 2);
    await it.nextRun(PATIENCE_MS, 0);
    return (await it.call('pull', { queue })).next_due_at_ms;
  },
};

/** Each of these adds a message and spoils its wake. It returns how many runs had to be spoiled too. */
export const MISHAPS = {
  async 'a lost wake-up'(it, queue: string) {
    it.cloud.sqs.fault = 'lose';
    await it.add(queue, 1);
    it.cloud.sqs.fault = undefined;
    return 0;
  },
  async 'a crashed worker'(it, queue: string) {
    it.handle = () => (it.runs.length === 1 ? { verdict: 'crash' } : {});
    await it.add(queue, 1);
    return 1;
  },
  async 'an emptied Redis'(it, queue: string) {
    await MISHAPS['a lost wake-up'](it, queue);
    await redisCommand(it.redis.uri, 'FLUSHALL');
    return 0;
  },
};

function trial(body) {
  return async (it, ...parameters) => {
    const queue = newQueue();
    it.reset();
    const figures = await body(it, queue, ...parameters);
    it.handle = () => {};
    await tidy(it, queue);
    return figures;
  };
}

/** Milliseconds from sending an add to the start of its handler. */
export const addAfterQuiet = trial(async (it, queue) => {
  const sentAtMs = it.now();
  await it.add(queue, 1);
  return msUntilRun(it, 0, sentAtMs);
});

/** Milliseconds from the end of a wait to the start of the handler. */
export const endOfWait = trial(async (it, queue, name: string, ms: number) => {
  const dueAtMs = await WAITS[name](it, queue, ms);
  it.handle = () => {};
  return msUntilRun(it, 1, dueAtMs);
});

/** Milliseconds from a mishap to the start of the handler. */
export const resumeAfter = trial(async (it, queue, name: string) => {
  const fromMs = it.now();
  return msUntilRun(it, await MISHAPS[name](it, queue), fromMs);
});

/** `work` is the handler. */
export const backlog = trial(async (it, queue, count: number, work, { ramps = true } = {}) => {
  // The pause keeps the time that the add takes, which is the emulated table's, out of the figure.
  await it.configure(queue, { paused: true });
  await it.add(queue, count);
  it.handle = work;
  it.mapping.ramps = ramps;
  const fromMs = it.now();
  await it.configure(queue, { paused: false });
  await it.pass(PATIENCE_MS, () => it.runs.length >= count);
  const { mostAtOnce } = it.mapping;
  const { count: left } = await it.call('count', { queue });
  return { ms: it.now() - fromMs, mostAtOnce, runs: it.runs.length, left };
});

/** Invocations while one queue is empty, one has a locked message and one is paused. */
export const idle = trial(async (it, queue, ms: number) => {
  const paused = newQueue();
  await it.configure(paused, { paused: true });
  await it.add(paused, 3);
  await it.add(queue, 1, { delay_ms: ms + HOUR_MS });
  await it.pass(ms);
  await it.call('purge', { queue: paused });
  return it.mapping.invocations;
});

/** Adds 20 messages a second. `wait` lets the time between two of them go by. */
export const trickle = trial(async (it, queue, seconds: number, wait = sleep) => {
  const fromMs = it.now();
  for (const [n, message] of numbered(20 * seconds, () => ({ queue })).entries()) {
    await it.call('add', { messages: [message] });
    await wait(Math.max(0, fromMs + 50 * (n + 1) - it.now()));
  }
  const ms = it.now() - fromMs;
  await it.nextRun(PATIENCE_MS, 20 * seconds - 1);
  const { invocations, billedMs } = it.mapping;
  return { ms, invocations, billedMs, runs: it.runs.length };
});

/** One message that comes round every five seconds, so that each run is a wake that the last one caused. */
export const cycle = trial(async (it, queue, rounds: number) => {
  it.handle = () => ({ verdict: 'again', afterMs: 5000 });
  await it.add(queue, 1);
  await it.nextRun(rounds * 6000, rounds - 1);
  const { invocations, droppedAsLoops } = it.mapping;
  return { runs: it.runs.length, invocations, droppedAsLoops };
});
