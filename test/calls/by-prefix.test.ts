/** The calls that look at, or empty, every queue of a prefix. */
import { expect, test } from 'vitest';
import { withLog } from '../support/dead-letters.ts';
import { claimOf, numbered, onEachStack } from '../support/service.ts';

const queue_prefix = 'q';
const nameOf = ({ queue, id }) => `${queue} ${id}`;

onEachStack((open) => {
  /** Each of `count` queues holds "a", and the first also "b" and "c". Two near namesakes hold "a" too. */
  async function withQueues(count: number) {
    const service = await withLog(await open());
    const queues = numbered(count).map((_, n) => `q::${String(n).padStart(4, '0')}`);
    const messages = [...queues, 'q:', 'q2::x'].map((queue) => ({ queue, id: 'a' }));
    await service.add(...messages, { queue: queues[0], id: 'b' }, { queue: queues[0], id: 'c' });
    async function all(name: string, request: object, betweenPages = async () => {}) {
      const found = [];
      for (let cursor: string; cursor !== null; await betweenPages()) {
        const page = await service.call(name, { ...request, cursor });
        found.push(...page.messages.map(nameOf));
        cursor = page.cursor;
      }
      return found;
    }
    return { ...service, queues, all };
  }

  test('count, list and purge cover the prefix and nothing else', async () => {
    const { call, all, queues } = await withQueues(230);
    const expected = [...queues.map((queue) => `${queue} a`), 'q::0000 b', 'q::0000 c'].sort();
    expect(await call('count', { queue_prefix })).toEqual({ count: 232 });
    for (const limit of [2, 1000])
      expect(await all('list-messages', { queue_prefix, limit })).toEqual(expected);
    expect(await call('purge', { queue_prefix })).toEqual({ removed: 232, done: true });
    expect([await call('count', { queue_prefix }), await call('count', {})]).toEqual([
      { count: 0 },
      { count: 2 },
    ]);
  });

  test('find and a listing of the parked get past pages of queues that have none', async () => {
    const { all, queues, pullOne, nack, add } = await withQueues(1300);
    await add({ queue: queues[1299], id: 'b', delay_ms: 1e9 });
    await nack(await pullOne({ queue: queues[1299] }), { park: true });
    expect(await all('list-messages', { queue_prefix, state: 'parked' })).toEqual(['q::1299 a']);
    expect(await all('list-messages', { queue_prefix, state: 'locked' })).toEqual([
      'q::1299 b',
      'q::1299 a',
    ]);
    expect(await all('find', { queue_prefix, id: 'b' })).toEqual(['q::0000 b', 'q::1299 b']);
    expect(await all('find', { queue_prefix, id: 'a', limit: 700 })).toHaveLength(1300);
    expect(await all('find', { queue_prefix, id: 'absent' })).toEqual([]);
  });

  test('the stable order misses nothing while workers go round', async () => {
    const { all, add, pull, call, advance } = await withQueues(1);
    await add(...numbered(12));
    const workOne = async () => {
      advance(1);
      await call('ack-batch', { messages: (await pull({ amount: 5 })).map(claimOf) });
    };
    const listed = await all('list-messages', { queue: 'q', order: 'stable', limit: 2 }, workOne);
    expect(listed.sort()).toEqual(
      numbered(12, () => ({ queue: 'q' }))
        .map(nameOf)
        .sort(),
    );
  });

  test("a cursor cannot lead into another prefix's queue", async () => {
    const { call, post } = await withQueues(2);
    const { cursor } = await call('list-messages', { queue_prefix, limit: 1 });
    expect((await post('list-messages', { queue_prefix: 'q2', cursor })).reply.error.field).toBe(
      'cursor',
    );
  });

  test('dead letters are found by id', async () => {
    const { kill, positions } = await withQueues(1);
    await kill(3);
    expect(await positions({ id: 'd0002' })).toEqual([2]);
  });
});
