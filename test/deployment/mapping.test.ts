/** The stand-in for SQS and its mapping must be as harsh as AWS, or the tests of waking prove nothing. */
import { expect, onTestFinished, test } from 'vitest';
import { startMapping } from './cloud/mapping.ts';
import { createSqs } from './cloud/sqs.ts';
import { resolveTemplate } from './cloud/template.ts';

function mapped(invoke) {
  const clock = { nowMs: 0 };
  const now = () => clock.nowMs;
  const sqs = createSqs(
    resolveTemplate({ Resources: { WakeUp: { Type: 'AWS::SQS::Queue' } } }),
    now,
  );
  const [queue] = sqs.queues;
  const mapping = startMapping({ ScalingConfig: { MaximumConcurrency: 12 } }, queue, invoke, now);
  onTestFinished(mapping.remove);
  function send(count: number, fields = {}, headers = {}) {
    const Entries = Array.from({ length: count }, (_, n) => ({
      Id: `${n}`,
      MessageBody: 'x',
      ...fields,
    }));
    const target = { 'x-amz-target': 'AmazonSQS.SendMessageBatch' };
    return sqs.serve({ ...target, ...headers }, JSON.stringify({ QueueUrl: queue.url, Entries }));
  }
  return { clock, queue, mapping, send };
}

test('a mapping starts five invocations, and adds five a second up to its limit', async () => {
  const { clock, mapping, send } = mapped(() => new Promise(() => {}));
  await Promise.all([send(10), send(10)]);
  for (const running of [5, 10, 12]) {
    await expect.poll(() => mapping.running).toBe(running);
    clock.nowMs += 1000;
  }
});

test('a message waits out its delay, and after a failure its visibility', async () => {
  const { clock, queue, mapping, send } = mapped(() => Promise.reject(new Error('failed')));
  await send(1, { DelaySeconds: 7 });
  expect(queue.nextAtMs()).toBe(7000);
  clock.nowMs = 7000;
  await expect.poll(() => mapping.errors).toEqual(['failed']);
  expect(queue.nextAtMs()).toBe(37_000);
});

test('a function that wakes itself with its trace header is stopped after 16 rounds', async () => {
  const { mapping, send } = mapped((_, traceId) => send(1, {}, { 'x-amzn-trace-id': traceId }));
  await send(1);
  await expect.poll(() => mapping.droppedAsLoops).toBe(1);
  expect(mapping.invocations).toBe(16);
});

test.each([
  [0, {}],
  [11, {}],
  [2, { Id: 'same' }],
  [1, { MessageBody: '' }],
  [1, { DelaySeconds: 0.5 }],
  [1, { DelaySeconds: 901 }],
])('a batch of %d with %o is refused', async (count, fields) => {
  const [status] = await mapped(() => {}).send(count, fields);
  expect(status).toBe(400);
});
