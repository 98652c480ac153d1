/** Each function of the default stack on Node 24: its size, load time and peak memory. npm run bench:cold-start */
import { expect, test } from 'vitest';
import { LIMITS } from '#contract';
import { TASKS } from '#core';
import { deployed } from '../deployment/deployed.ts';
import { idOf } from './stack.ts';

/** Fits the heap of a function with 256 MB. */
const it = deployed({ debug: false }, undefined, () => ({
  NODE_OPTIONS: '--max-old-space-size=218 --max-semi-space-size=12',
}));

/** The largest count that a request takes, with text that fills the rest of its body. */
function filling(count: number, itemOf: (n: number, text: string) => object) {
  const room =
    Math.floor((LIMITS.bodyBytes - 100) / count) - JSON.stringify(itemOf(0, '')).length - 1;
  return { messages: Array.from({ length: count }, (_, n) => itemOf(n, 'x'.repeat(room))) };
}

test('with the largest requests', { timeout: 600_000 }, async () => {
  const succeeds = async (name: string, request: object) => {
    const { status, reply } = await it.post(name, request);
    expect(status, name).toBe(200);
    return reply;
  };
  await it.keepHouse();
  // Each function has two copies, which take turns. These small calls time the first one's load on a quiet machine.
  for (const name of ['add', 'ack-batch', 'nack-batch']) await succeeds(name, { messages: [] });
  await succeeds('pull', { queue: 'none' });
  for (const name of ['count', 'dlq/list-logs']) await succeeds(name, {});
  await succeeds(
    'add',
    filling(LIMITS.bulkItems, (n, string_payload) => ({
      queue: 'small',
      id: idOf(n),
      string_payload,
    })),
  );
  for (const settle of ['ack-batch', 'nack-batch']) {
    await succeeds(
      'add',
      filling(LIMITS.batchItems, (n, text) => ({
        queue: settle,
        id: idOf(n),
        string_payload: text.slice(0, 2200),
      })),
    );
    const { messages } = await succeeds('pull', { queue: settle, amount: LIMITS.batchItems });
    await succeeds(
      settle,
      filling(LIMITS.batchItems, (n, breakpoint) => ({
        queue: settle,
        id: messages[n].id,
        receipt: messages[n].receipt,
        breakpoint,
      })),
    );
  }
  const names = [
    'add',
    'pull',
    'ack',
    'nack',
    'admin',
    'dlq',
    ...TASKS.filter((task) => task !== 'audit').map((task) => `housekeeper/${task}`),
  ];
  console.table(
    names.map((name) => {
      const { assetBytes, usages } = it.cloud.functionNamed(name);
      const peakMiB = Math.round(Math.max(...usages.map((usage) => usage.peakMiB)));
      return {
        name,
        KiB: Math.round(assetBytes() / 1024),
        'load ms': Math.round(usages[0].loadMs),
        'peak MiB': peakMiB,
      };
    }),
  );
});
