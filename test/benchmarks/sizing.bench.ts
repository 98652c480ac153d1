/** Each function of the default stack on Node 24, with the costliest requests: npm run bench:sizing */
import { expect, test } from 'vitest';
import { LIMITS } from '#contract';
import { groupBy } from '#core';
import { deployed } from '../deployment/deployed.ts';
import { cpuMsOnLambda } from './prices.ts';
import { idOf, rounded } from './stack.ts';

const { batchItems, bulkItems } = LIMITS;

/** Fits the heap of a function with 256 MB, which is the least that the construct allows. */
const it = deployed({ debug: false }, undefined, () => ({
  NODE_OPTIONS: '--max-old-space-size=218 --max-semi-space-size=12',
}));

/** As many items as a request takes, with text that fills the rest of its body. */
function filling(
  count: number,
  itemOf: (n: number, text: string) => object,
  bytes = LIMITS.bodyBytes,
) {
  const room = Math.floor((bytes - 200) / count) - JSON.stringify(itemOf(count - 1, '')).length - 1;
  return Array.from({ length: count }, (_, n) => itemOf(n, 'x'.repeat(room)));
}

const newMessages = (
  count: number,
  queueOf: (n: number) => string,
  fields = {},
  bytes?: number,
) => ({
  messages: filling(
    count,
    (n, string_payload) => ({ queue: queueOf(n), id: idOf(n), string_payload, ...fields }),
    bytes,
  ),
});

const trials = [];

async function measured(trial: string, name: string, request: object) {
  const { status, reply } = await it.post(name, request);
  expect([status, reply.error], trial).toEqual([200, undefined]);
  const run = it.cloud.runs.at(-1);
  trials.push({
    trial,
    function: run.name,
    MB: run.memoryMb,
    'CPU s': rounded(run.cpuMs / 1000, 1),
    'at its share': rounded(cpuMsOnLambda(run) / 1000, 1),
    'of its timeout': rounded(cpuMsOnLambda(run) / run.timeoutMs),
  });
  return reply;
}

async function tryAdds() {
  const small = newMessages(bulkItems, () => 'small');
  await measured('add 10,000', 'add', small);
  await measured('update them', 'add', small);
  await measured('run them now', 'run-now', {
    queue: 'small',
    ids: small.messages.map(({ id }) => id),
  });
  await measured(
    'add 10,000 with cron, a queue each',
    'add',
    newMessages(bulkItems, (n) => `each::${n}`, {
      schedule: { cron: '0 2 * * *', time_zone: 'Europe/Paris', jitter_ms: 1e6 },
    }),
  );
  const neverFiring = Array.from({ length: LIMITS.calendars }, (_, n) => ({
    queue: 'none',
    id: idOf(n),
    schedule: { cron: `${n % 60} ${Math.floor(n / 60)} 30 2 *` },
  }));
  await measured('skip 1,000 schedules that never fire', 'add', {
    messages: neverFiring,
    on_invalid: 'skip',
  });
  const apart = newMessages(4500, () => 'apart');
  await measured('add 4,500 whose content lives apart', 'add', apart);
  await measured('update them', 'add', apart);
  await measured(
    'add 17 of the largest',
    'add',
    newMessages(17, () => 'large'),
  );

  const expiring = newMessages(bulkItems, () => 'expired', { ttl_minutes: 1 });
  await it.call('add', expiring);
  it.advance(120_000);
  await measured('add 10,000 over expired ones', 'add', expiring);
  for (const [queue, { messages }] of Object.entries({ small, apart }))
    await measured(`remove ${messages.length}`, 'remove', {
      queue,
      ids: messages.map(({ id }) => id),
    });
}

/** Leases a full batch whose content lives apart. Returns a function that makes settles which fill a body. */
async function leased(queue: string, bytes?: number) {
  await it.call(
    'add',
    newMessages(batchItems, () => queue, {}, 2_100_000),
  );
  const { messages } = await it.call('pull', { queue, amount: batchItems, ack_deadline_ms: 1e9 });
  return (fields = {}) =>
    filling(
      batchItems,
      (n, breakpoint) => ({
        queue,
        id: messages[n].id,
        receipt: messages[n].receipt,
        breakpoint,
        ...fields,
      }),
      bytes,
    );
}

async function tryDeliveries() {
  const settles = await leased('acked');
  await measured('extend 1,000', 'extend', { messages: settles() });
  await measured('ack 1,000, with removal', 'ack-batch', {
    messages: settles({ remove_message: true }),
  });
  await measured('dead-letter 1,000', 'nack-batch', {
    messages: (await leased('dead'))({ dead_letter: true }),
  });
  await measured('redrive 1,000', 'dlq/redrive', { queue_prefix: 'dead', amount: batchItems });
  const [acks, nacks] = [await leased('one', 2e6), await leased('other', 2e6)];
  await it.call(
    'add',
    newMessages(batchItems, () => 'next', {}, 2_100_000),
  );
  await measured('pull 1,000, removing and dead-lettering as many', 'pull', {
    queue: 'next',
    amount: batchItems,
    acks: acks({ remove_message: true }),
    nacks: nacks({ dead_letter: true }),
  });
  await measured(
    'import 1,000',
    'import',
    newMessages(batchItems, () => 'imported'),
  );
}

async function tryLongLog() {
  const log = { queue_prefix: 'long' };
  for (let batch = 0; batch < 11; batch++) {
    const keys = Array.from({ length: batchItems }, (_, n) => ({
      queue: 'long',
      id: idOf(batch * batchItems + n),
    }));
    await it.call('add', { messages: keys });
    await it.call('pull', { queue: 'long', amount: batchItems });
    const messages = keys.map((key) => ({ ...key, dead_letter: true, reason: 'a 1 '.repeat(250) }));
    await it.call('nack-batch', { messages });
  }
  await measured('summarize 10,000', 'dlq/summary', log);
  await measured('redrive 1,000, with 10,000 after them', 'dlq/redrive', {
    ...log,
    amount: batchItems,
    reason_pattern: 'a * '.repeat(250).trim(),
  });
}

async function tryBackups() {
  await measured('export a page', 'export', { part: 'messages' });
  const saved = (fields) =>
    newMessages(batchItems, () => 'restored', { score: 1, added_at_ms: 1, ...fields });
  await measured('restore 1,000', 'restore', saved({}));
  const log = { queue_prefix: 'restored' };
  const letters = saved({ position: 1000, dead_at_ms: 1, cause: 'requested', reason: '' });
  await measured('restore dead letters', 'restore-log', { ...log, ...letters });
  await measured('export them', 'export-log', log);
}

test('every request fits half of its timeout', { timeout: 1_800_000 }, async () => {
  await it.keepHouse();
  // Each function has two copies, which take turns. These small calls time the first one's load on a quiet machine.
  for (const name of ['add', 'ack-batch', 'nack-batch']) await it.call(name, { messages: [] });
  await it.call('pull', { queue: 'none' });
  for (const name of ['count', 'dlq/list-logs']) await it.call(name);
  await tryAdds();
  await tryDeliveries();
  await tryBackups();
  await tryLongLog();

  console.table(trials);
  console.table(
    [...groupBy(it.cloud.runs, ({ name }) => name).keys()].map((name) => {
      const { assetBytes, usages } = it.cloud.functionNamed(name);
      return {
        name,
        KiB: Math.round(assetBytes() / 1024),
        'load ms': Math.round(usages[0].loadMs),
        'peak MiB': Math.round(Math.max(...usages.map((usage) => usage.peakMiB))),
      };
    }),
  );
  expect(trials.filter((trial) => trial['of its timeout'] > 0.5)).toEqual([]);
});
