/** Takes messages with the longest names and breakpoints through every call and task, on a server with a 200 MB heap. */
import assert from 'node:assert/strict';
import { Deckard } from '#client';
import { LIMITS } from '#contract';
import { redisSettings } from './local-server.ts';
import { Process, waitFor } from './processes.ts';
import { redisCommand } from './servers.ts';

const queue = 'w'.repeat(LIMITS.queueBytes);
const log = { queuePrefix: queue };

/** JSON takes six bytes for each of these characters. */
const breakpoint = '\x01'.repeat(LIMITS.breakpointBytes);
const reason = breakpoint.slice(0, LIMITS.reasonBytes);

/** `afterStep` is given each step's name. */
export async function workWidestMessages(
  redisUri: string,
  storageSettings: object,
  count: number,
  afterStep = async (_: string) => {},
) {
  const command = [
    process.execPath,
    '--max-old-space-size=200',
    'dist/cli/index.mjs',
    'serve',
    '--port',
    '0',
  ];
  const server = new Process(command, /Listening on (http:[^"]+)/, {
    ...redisSettings(redisUri, 'widest'),
    ...storageSettings,
    DECKARD_RECOVERY_READ_UNITS_PER_MINUTE: '240',
  });
  const [, url] = await server.start();
  const deckard = new Deckard({ url, timeoutMs: 120_000 });
  const ids = Array.from({ length: count }, (_, n) => String(n).padEnd(LIMITS.idBytes, '.'));
  const until = (what: string, holds: () => Promise<boolean>) => waitFor(what, holds, 600_000);
  const countIs = (expected: number) =>
    until(`${expected} messages`, async () => (await deckard.count({ queue })).count === expected);

  async function pullAll() {
    const keys = [];
    await until('every delivery', async () => {
      const { messages } = await deckard.pull({ queue, amount: 1000, ackDeadlineMs: 3_600_000 });
      return keys.push(...messages.map(({ id, receipt }) => ({ queue, id, receipt }))) === count;
    });
    return keys;
  }
  async function settleAll(name: string, fields: object) {
    const keys = await pullAll();
    const size = 'reason' in fields ? 400 : LIMITS.batchItems;
    while (keys.length > 0) {
      const { results } = await deckard.call(name, {
        messages: keys.splice(0, size).map((key) => ({ ...key, ...fields })),
      });
      assert(results.every(({ success }) => success));
    }
  }

  const steps = {
    add: () =>
      deckard.add([...ids.map((id) => ({ queue, id, breakpoint })), { queue: 'other', id: 'a' }]),
    'add again': () => deckard.add(ids.map((id) => ({ queue, id }))),
    async rebuild() {
      await redisCommand(redisUri, 'FLUSHALL');
      await until(
        'the other queue',
        async () => (await deckard.pull({ queue: 'other' })).messages.length === 1,
      );
      await countIs(count);
    },
    async list() {
      let listed = 0;
      for await (const _ of deckard.listMessages({ queue, limit: 1000 })) listed++;
      assert.equal(listed, count);
    },
    'pull, ack with a lock': () => settleAll('ack-batch', { lockMs: 1 }),
    'pull, dead-letter': async () => {
      await settleAll('nack-batch', { deadLetter: true, reason });
      await countIs(0);
    },
    async redrive() {
      await until(
        'an empty log',
        async () => (await deckard.dlq.redrive({ ...log, amount: 1000 })).redriven === 0,
      );
      await countIs(count);
    },
    async evict() {
      await deckard.editQueue({ queue, configuration: { maxElements: Math.ceil(count / 2) } });
      await countIs(Math.ceil(count / 2));
    },
    purge: () => deckard.purge({ queue }).then(() => countIs(0)),
  };
  try {
    for (const [name, step] of Object.entries(steps)) {
      await step();
      await afterStep(name);
    }
  } catch (cause) {
    throw new Error(server.output.slice(-3000), { cause });
  } finally {
    await server.stop();
  }
}
