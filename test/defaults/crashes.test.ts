/** Messages whose leases keep running out, one of which may be what crashes its worker. */
import { describe, expect, test } from 'vitest';
import { claimOf, numbered, onEachStack, type Service } from '../support/service.ts';

const LEASE = { ack_deadline_ms: 10_000 };

const SCOPES = [
  ['one queue', {}, () => ({})],
  ['a prefix', { queue: null, queue_prefix: 'q' }, (n) => ({ queue: `q::${n}` })],
];

async function timeOut({ pull, advance }: Service, scope: object, times: number) {
  for (let time = 0; time < times; time++) {
    await pull({ ...scope, ...LEASE });
    advance(LEASE.ack_deadline_ms);
  }
}

/** A worker that a culprit takes down, with all that it holds. Returns the ids that it finishes. */
async function work(
  service: Service,
  scope: object,
  culprits: string[],
  pauseMs: number,
  rounds: number,
) {
  const finished = [];
  for (let round = 0; round < rounds; round++) {
    const messages = await service.pull({ ...scope, ...LEASE });
    const hasCrashed = messages.some(({ id }) => culprits.includes(id));
    for (const message of hasCrashed ? [] : messages) {
      await service.ack(message, { verdict: 'done' });
      finished.push(message.id);
    }
    service.advance(pauseMs);
  }
  return finished;
}

onEachStack((open) => {
  describe.each(SCOPES)('in %s', (_, scope, fields) => {
    test('after one timeout the whole batch comes back', async () => {
      const service = await open();
      await service.add(...numbered(40, fields));
      await timeOut(service, scope, 1);
      expect(await service.pull(scope)).toHaveLength(40);
    });

    test('with three attempts, only the culprit dies', async () => {
      const service = await open();
      const configuration = { max_attempts: 3 };
      await service.call('edit-queue', { queue_prefix: 'q', configuration });
      await service.add(...numbered(8, fields));
      expect(await work(service, scope, ['m3'], 1000, 50)).toHaveLength(7);
      const { entries } = await service.call('dlq/read', { queue_prefix: 'q' });
      expect(entries.map(({ message }) => message.id)).toEqual(['m3']);
    });

    test.each([
      [500, 150],
      [60_000, 12],
    ])(
      'two culprits that never die starve no other, with a pull every %i ms',
      async (pauseMs, rounds) => {
        const service = await open();
        await service.add(...numbered(5, fields));
        await timeOut(service, scope, 2);
        const finished = await work(service, scope, ['m0', 'm1'], pauseMs, rounds);
        expect(finished.sort()).toEqual(['m2', 'm3', 'm4']);
      },
    );

    test('healthy messages do not wait for the one that runs alone', async () => {
      const service = await open();
      await service.add(...numbered(3, fields));
      await timeOut(service, scope, 2);
      expect(await service.pull(scope)).toHaveLength(1);
      await service.add({ id: 'new', ...fields(1) }, { id: 'other', ...fields(9) });
      expect((await service.pullIds(scope)).sort()).toEqual(['new', 'other']);
    });

    test('the others wait while its lease is extended, using no attempt, and not after its release', async () => {
      const service = await open();
      const { pull, call, advance } = service;
      await service.add(...numbered(2, fields));
      await timeOut(service, scope, 2);
      const messages = (await pull({ ...scope, ...LEASE })).map(claimOf);
      await call('extend', { messages, ack_deadline_ms: 60_000 });
      advance(20_000);
      const reply = await call('pull', { queue: 'q', ...scope });
      expect(reply).toMatchObject({ messages: [], next_due_at_ms: service.now() + 5000 });
      await call('release', { messages: [{ ...messages[0], lock_ms: 60_000 }] });
      advance(5000);
      expect(await pull(scope)).toMatchObject([{ id: 'm1', attempt: 3, timeouts: 2 }]);
    });
  });

  test('queues that are pulled by name each run one', async () => {
    const service = await open();
    const queues = ['q::a', 'q::b'];
    await service.add(...numbered(4, (n) => ({ queue: queues[n % 2] })));
    await timeOut(service, { queue: null, queue_prefix: 'q' }, 2);
    for (const queue of queues) expect(await service.pull({ queue })).toHaveLength(1);
  });
});
