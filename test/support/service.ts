/** The whole service behind its Lambda handler, on a clock that the test moves. */
import { nanoid } from 'nanoid';
import { createApiHandler } from '#api';
import { type Context, OwedDrops, runTask, sleep, TASKS, type Task } from '#core';
import { CACHE, onEach, STORAGE } from './engines.ts';
import { RUNS_LONG_TESTS } from './programs.ts';
import { recordingLog } from './recording-log.ts';

export const START_MS = 1_800_000_000_000;

export function eventOf(path: string, body?: unknown, method = 'POST') {
  const text = typeof body === 'string' ? body : JSON.stringify(body);
  return { rawPath: path, body: text, requestContext: { requestId: 'r1', http: { method } } };
}

export async function openService(
  cache = CACHE.memory,
  storage = STORAGE.memory,
  telemetry?,
  startMs = START_MS,
) {
  let nowMs = startMs;
  const now = () => nowMs;
  const logged: object[] = [];
  const context: Context = {
    cache: await cache.open(now),
    storage: await storage.open(),
    log: recordingLog(logged),
    scanBudget: { unitsPerMinute: 1e9, unitsPerCommand: 0 },
    owedDrops: new OwedDrops(),
    now,
    sleep,
    random: Math.random,
    token: nanoid,
    telemetry,
  };
  if (context.cache.clear && context.storage.clear)
    context.inMemory = [context.cache, context.storage];
  const handler = createApiHandler(context);

  async function send(path: string, request?: unknown, method?: string) {
    const result = await handler(eventOf(path, request, method));
    return { ...result, status: result.statusCode, reply: JSON.parse(result.body) };
  }
  const post = (name: string, request?: unknown) => send(`/v1/${name}`, request);

  /** Throws unless the reply is a 200. */
  async function call(name: string, request?: unknown) {
    const { status, reply } = await post(name, request);
    if (status === 200) return reply;
    throw new Error(`${name}: ${status} ${JSON.stringify([reply, logged.at(-2)])}`);
  }

  const run = (task: Task) =>
    runTask(
      telemetry?.watch(context, { kind: 'task', name: task, requestId: 't1' }).context ?? context,
      task,
      () => true,
    );
  await run('recovery');

  // The shorthands work on the queue "q" unless told otherwise.
  const pull = async (request = {}) =>
    (await call('pull', { queue: 'q', amount: 100, ...request })).messages;
  return {
    context,
    logged,
    now,
    send,
    post,
    call,
    run,
    pull,
    metrics: async () => (await handler(eventOf('/metrics', undefined, 'GET'))).body,
    health: () => send('/health', undefined, 'GET'),
    advance(ms: number) {
      nowMs += ms;
    },
    async keepHouse() {
      for (const task of TASKS) await run(task);
    },
    /** From now on the service has an empty cache, as after the loss of Redis. */
    async loseCache() {
      context.cache = await cache.open(now);
    },
    add: (...messages) =>
      call('add', { messages: messages.map((each) => ({ queue: 'q', ...each })) }),
    pullIds: async (request = {}) => (await pull(request)).map(({ id }) => id),
    pullOne: async (request = {}) => (await pull({ amount: 1, ...request }))[0],
    ack: (delivery, request = {}) => call('ack', { ...claimOf(delivery), ...request }),
    nack: (delivery, request = {}) => call('nack', { ...claimOf(delivery), ...request }),
    get: async (id: string, queue = 'q') => (await call('get-by-id', { queue, id })).message,
    count: async (queue = 'q') => (await call('count', { queue })).count,
  };
}

export type Service = Awaited<ReturnType<typeof openService>>;

export const claimOf = ({ queue = 'q', id, receipt }) => ({ queue, id, receipt });

export const numbered = (count: number, fields: (n: number) => object = () => ({})) =>
  Array.from({ length: count }, (_, n) => ({ id: `m${n}`, ...fields(n) }));

export const added = (created_count: number, updated_count = 0, skipped_count = 0) => ({
  created_count,
  updated_count,
  skipped_count,
  invalid: [],
});

export const SUCCESS = { success: true, failure: null };
export const LEASE_LOST = { success: false, failure: 'lease_lost' };
export const NOT_FOUND = { success: false, failure: 'not_found' };

/**
 * The local server's pair, and in a long run the deployed one and one with many shards. The contracts in
 * test/ports hold every other engine and version to the same behaviour.
 */
const STACKS = [
  [CACHE.memory, STORAGE.sqlite],
  ...(RUNS_LONG_TESTS
    ? [
        [CACHE.upstash, STORAGE.dynalite],
        [CACHE.cluster, STORAGE.mongodb],
      ]
    : []),
].map(([cache, storage]) => ({
  name: `${cache.name} + ${storage.name}`,
  isAvailable: cache.isAvailable && storage.isAvailable,
  open: () => openService(cache, storage),
}));

export const onEachStack = (suite: (open: () => Promise<Service>, name: string) => void) =>
  onEach(STACKS, suite);
