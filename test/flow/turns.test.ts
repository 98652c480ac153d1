import { expect, test } from 'vitest';
import { LIMITS } from '#contract';
import { failNext, justAfter } from '../support/faults.ts';
import { numbered, onEachStack, openService as openOnMemory } from '../support/service.ts';

const inEach = (queues: string[], count: number, fields = {}) =>
  queues.flatMap((queue) => numbered(count, (n) => ({ queue, score: n + 1, ...fields })));
const sites = (count: number) => Array.from({ length: count }, (_, n) => `s::${n}`);

onEachStack((openService) => {
  async function open() {
    const service = await openService();
    const pull = (request = {}) => service.call('pull', { queue_prefix: 's', ...request });
    const turns = async (amount: number, request = {}) =>
      (await pull({ amount, ...request })).messages.map(
        ({ queue, id }) => `${queue.slice(3)}${id}`,
      );
    const configure = (configuration, scope = { queue_prefix: 's' }) =>
      service.call('edit-queue', { ...scope, configuration });
    return { ...service, pull, turns, configure };
  }

  test('takes turns within a call and across calls, lowest score first in each queue', async () => {
    const { add, turns } = await open();
    await add(
      ...inEach(['s::a', 's::b'], 3),
      ...inEach(['s::c'], 2),
      ...inEach(['s2::x', 's:'], 1),
    );
    expect(await turns(4)).toEqual(['am0', 'bm0', 'cm0', 'am1']);
    expect(await turns(1)).toEqual(['bm1']);
    expect(await turns(9)).toEqual(['cm1', 'am2', 'bm2']);
  });

  test('gives no queue a second turn before each has had one, over more queues than a step opens', async () => {
    const { add, pull } = await open();
    await add(...inEach(sites(130), 3));
    const { messages } = await pull({ amount: 300 });
    expect(messages.map(({ queue }) => queue)).toEqual([
      ...sites(130),
      ...sites(130),
      ...sites(40),
    ]);
  });

  test('pulls at once share the queues out', async () => {
    const { add, pull } = await open();
    await add(...inEach(sites(20), 2));
    const replies = await Promise.all([1, 2, 3, 4].map(() => pull({ amount: 5 })));
    expect(
      new Set(replies.flatMap(({ messages }) => messages.map(({ queue }) => queue))).size,
    ).toBe(20);
  });

  test('finds the one queue that has a score within the bounds, and knows when there is none', async () => {
    const { add, turns, pull } = await open();
    await add(...inEach(sites(250), 1, { score: 9 }), { queue: 's::last', id: 'x', score: 1 });
    expect(await turns(1, { max_score: 5 })).toEqual(['lastx']);
    const { messages, next_due_at_ms } = await pull({ max_score: 5 });
    expect(messages).toEqual([]);
    expect(next_due_at_ms).toBeGreaterThan(1.8e12);
  });

  test('a pull with score bounds takes no turn from a queue that has nothing for it', async () => {
    const { add, turns } = await open();
    await add(...inEach(sites(4), 3, { score: 9 }));
    const served = [];
    for (const _ of sites(4))
      served.push(...(await turns(1, { max_score: 5 })), ...(await turns(1)));
    expect(served).toEqual(['0m0', '1m0', '2m0', '3m0']);
  });

  test('a pull with score bounds fills up from one queue among many', async () => {
    const { add, turns } = await open();
    await add(...inEach(['s::urgent'], 60), ...inEach(sites(150), 1, { score: 999 }));
    expect(await turns(50, { max_score: 100 })).toHaveLength(50);
  });

  test('a pull that fails in a later step delivers what it has', async () => {
    const { add, turns, context } = await open();
    await add(...inEach(sites(110), 1));
    justAfter(context.cache.leases, 'lease', async () =>
      failNext(context.cache.leases, 'nextTurns'),
    );
    expect([(await turns(110)).length, (await turns(110)).length]).toEqual([100, 10]);
  });

  test('a reply that fills up leases no more, and the queues left out come next', async () => {
    const { add, post, turns } = await open();
    for (const queues of [sites(14).slice(0, 7), sites(14).slice(7)]) {
      await add(...inEach(queues, 2, { string_payload: 'x'.repeat(250_000) }));
    }
    const { reply, body } = await post('pull', { queue_prefix: 's', amount: 28 });
    expect(body.length).toBeLessThan(LIMITS.bodyBytes);
    expect(await turns(1)).toEqual([`${reply.messages.length}m0`]);
  });

  test('says when the next lock or lease ends, or limit lifts', async () => {
    const { add, pull, configure, now, advance } = await open();
    expect((await pull()).next_due_at_ms).toBeNull();
    await add({ queue: 's::a', id: 'x', delay_ms: 900 }, ...inEach(['s::b'], 2));
    await configure({ rate_limit: 1, rate_burst: 1, rate_window_ms: 400 });
    const startMs = now();
    const dues = [await pull(), await pull(), await pull({ queue_prefix: null, queue: 's::b' })];
    advance(400);
    await pull();
    dues.push(await pull());
    expect(dues.map(({ next_due_at_ms }) => next_due_at_ms - startMs)).toEqual([
      400, 400, 400, 900,
    ]);
  });

  test("a queue's own limit wins over its prefix's, and either can pause", async () => {
    const { add, turns, configure } = await open();
    await add(...inEach(['s::a', 's::b', 's::c'], 3));
    await configure({ max_in_flight: 1, paused: true });
    await configure({ max_in_flight: 2, paused: false }, { queue: 's::b' });
    await configure({ paused: true }, { queue: 's::c' });
    expect(await turns(9)).toEqual([]);
    await configure({ paused: false });
    expect(await turns(9)).toEqual(['am0', 'bm0', 'bm1']);
  });

  test("lifting a prefix's limit frees every queue that was waiting on it", async () => {
    const { add, turns, configure } = await open();
    await add(...inEach(sites(150), 2));
    await configure({ rate_limit: 1, rate_window_ms: 1e9 });
    expect(await turns(999)).toHaveLength(150);
    await configure({ rate_limit: -1 });
    expect(await turns(999)).toHaveLength(150);
  });

  test('the housekeeper finishes spreading a change whose edit was cut off', async () => {
    const { add, turns, configure, context, run } = await open();
    await add(...inEach(['s::a'], 2));
    await configure({ max_in_flight: 1 });
    await turns(9);
    failNext(context.cache.settings, 'replan');
    await expect(configure({ max_in_flight: 2 })).rejects.toThrow('503');
    await run('max-elements');
    expect(await turns(9)).toEqual(['am1']);
  });

  test.each([{ queue: 's::a' }, { queue_prefix: 's' }])(
    'a pause of %j holds while the cache is being rebuilt',
    async (scope) => {
      const { add, turns, configure, loseCache, context, pullIds } = await open();
      await configure({ paused: true }, scope);
      await loseCache();
      context.cache.recovery.nextRebuildStep = async () => 'busy';
      await add(...inEach(['s::a'], 1));
      expect([await turns(9), await pullIds({ queue: 's::a' })]).toEqual([[], []]);
    },
  );
});

test('pulls with score bounds get past more queues than one of them can search', async () => {
  const { add, call, now } = await openOnMemory();
  await add(...inEach(sites(2500), 1, { score: 9 }), { queue: 's::last', id: 'x', score: 1 });
  const pull = () => call('pull', { queue_prefix: 's', max_score: 5 });
  expect(await pull()).toEqual({ messages: [], next_due_at_ms: now() + 1000, now_ms: now() });
  expect((await pull()).messages).toMatchObject([{ id: 'x' }]);
});
