import { expect, test } from 'vitest';
import { failNext } from '../support/faults.ts';
import {
  claimOf,
  LEASE_LOST,
  NOT_FOUND,
  numbered,
  onEachStack,
  SUCCESS,
} from '../support/service.ts';

const idsOf = ({ messages }) => messages.map(({ id }) => id);
const removing = (delivery) => ({ ...claimOf(delivery), remove_message: true });

onEachStack((open) => {
  async function holding(count: number, fields = {}) {
    const service = await open();
    await service.add(...numbered(count, (n) => ({ score: n + 1, ...fields })));
    return service;
  }

  test.each([{ queue: 'q' }, { queue_prefix: 'q' }])(
    'a pull from %o settles first, and answers for each',
    async (from) => {
      const { pull, call, get, loseCache, run } = await holding(5);
      const [gone, locked, failed, stale] = await pull({ amount: 4 });
      const reply = await call('pull', {
        ...from,
        amount: 9,
        acks: [
          removing(gone),
          { ...claimOf(locked), lock_ms: 1e6, breakpoint: 'b' },
          { ...claimOf(stale), receipt: 'other' },
        ],
        nacks: [{ ...claimOf(failed), reason: 'why' }],
      });
      expect(reply).toMatchObject({
        messages: [{ id: 'm2', attempt: 2, last_reason: 'why' }, { id: 'm4' }],
        ack_results: [
          { ...SUCCESS, removal_response: { storage_removed: 1 } },
          SUCCESS,
          LEASE_LOST,
        ],
        nack_results: [SUCCESS],
      });
      await loseCache();
      await run('recovery');
      expect([await get('m0'), await get('m1'), await get('m2')]).toMatchObject([
        null,
        { state: 'locked', breakpoint: 'b' },
        // What is stored is the nack, and not the delivery that followed it.
        { attempt: 1, diagnostics: { nacks: 1 } },
      ]);
    },
  );

  test('settles of other queues, of missing messages and with no receipt are as in a batch', async () => {
    const { add, pullOne, call, count } = await holding(2);
    await add({ queue: 'other', id: 'a' });
    const pulling = (...acks) => call('pull', { queue: 'q', acks });
    expect(await pulling(removing(await pullOne({ queue: 'other' })))).toMatchObject({
      ack_results: [SUCCESS],
      messages: [{ id: 'm0' }],
    });
    expect(await pulling({ queue: 'q', id: 'none', receipt: 'r' })).toMatchObject({
      ack_results: [NOT_FOUND],
      messages: [{ id: 'm1' }],
    });
    await pulling({ queue: 'q', id: 'm0', remove_message: true });
    expect([await count(), await count('other')]).toEqual([1, 0]);
  });

  test.each([
    ['no schedule', undefined],
    ['a cron schedule', { cron: '0 0 1 1 *' }],
  ])(
    'an ack with %s frees its place, and locks its queue, before the lease',
    async (_, schedule) => {
      const { pullOne, call } = await holding(3, { schedule, run_at_ms: 1 });
      await call('edit-queue', { queue: 'q', configuration: { max_in_flight: 1 } });
      const second = await call('pull', { queue: 'q', acks: [claimOf(await pullOne())] });
      expect(idsOf(second)).toEqual(['m1']);
      const acks = [{ ...claimOf(second.messages[0]), lock_queue_ms: 1000 }];
      expect(await call('pull', { queue: 'q', acks })).toMatchObject({
        ack_results: [SUCCESS],
        messages: [],
      });
    },
  );

  test('entries too wide for one step are all settled before any is leased', async () => {
    const { pull, call } = await holding(21, { breakpoint: 'x'.repeat(10_000) });
    const acks = (await pull({ amount: 20 })).map((each) => ({ ...claimOf(each), score: 0.5 }));
    const reply = await call('pull', { queue: 'q', amount: 20, acks });
    expect(reply.ack_results).toMatchObject(acks.map(() => SUCCESS));
    expect(idsOf(reply)).not.toContain('m20');
  });

  test('a nack moves its message to the dead-letter log', async () => {
    const { pullOne, call } = await holding(2);
    const nacks = [{ ...claimOf(await pullOne()), dead_letter: true, reason: 'poison' }];
    expect(idsOf(await call('pull', { queue: 'q', nacks }))).toEqual(['m1']);
    expect((await call('dlq/read', { queue_prefix: 'q' })).entries).toMatchObject([
      { reason: 'poison' },
    ]);
  });

  test('if storage fails the settle, the pull uses no attempt and the settle can be repeated', async () => {
    const { pullOne, post, context } = await holding(2);
    const request = { queue: 'q', acks: [{ ...claimOf(await pullOne()), lock_ms: 1e6 }] };
    failNext(context.storage, 'saveStates');
    expect((await post('pull', request)).status).toBe(503);
    expect((await post('pull', request)).reply).toMatchObject({
      ack_results: [SUCCESS],
      messages: [{ id: 'm1', attempt: 1 }],
    });
  });

  test('a removal whose drop waits for a later pull is gone at once, and its id can be added again', async () => {
    const { pull, call, add, get, count, ack } = await holding(3);
    const acks = (await pull({ amount: 2 })).map(removing);
    const { messages } = await call('pull', { queue: 'q', acks });
    expect([await get('m0'), await count()]).toEqual([null, 1]);
    await ack(messages[0], { remove_message: true });
    expect((await call('list-queues')).queues).toEqual([]);
    expect(await add({ id: 'm0' })).toMatchObject({ created_count: 1 });
    expect(await pull()).toMatchObject([{ id: 'm0', attempt: 1 }]);
  });

  test('the housekeeper makes the drops of a process that never comes back', async () => {
    const { pullOne, call, context, advance, run } = await holding(2);
    await call('pull', { queue: 'q', acks: [removing(await pullOne())] });
    const entry = async () => (await context.cache.entries.read([{ queue: 'q', id: 'm0' }]))[0];
    expect(await entry()).toMatchObject({ phase: 'removing' });
    advance(10_000);
    await run('ttl');
    expect(await entry()).toBeUndefined();
  });

  test('a wrong settle refuses the whole pull, and is named', async () => {
    const { post, pullIds } = await holding(1);
    const { reply } = await post('pull', {
      queue: 'q',
      nacks: [{ queue: 'q', id: 'a', lock_ms: 'x' }],
    });
    expect([reply.error.field, await pullIds()]).toEqual(['nacks[0].lock_ms', ['m0']]);
  });
});
