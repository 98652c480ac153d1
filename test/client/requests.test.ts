/** What the client refuses to send, and what it refuses to send twice. */
import { describe, expect, test } from 'vitest';
import { numbered } from '../support/service.ts';
import { outage, pass, useFakeClock, wiredClient } from '../support/wired-client.ts';

useFakeClock();

const key = { queue: 'q', id: 'a' };

describe('what JSON cannot carry', () => {
  const circular = { list: [] };
  circular.list.push(circular, circular);
  const throwing = () => {
    throw new Error('no');
  };

  test.each(
    Object.entries({
      NaN: [Number.NaN],
      Infinity: [[1, -Infinity], '[1]'],
      'a BigInt': [{ n: 5n }, '.n'],
      'a Map': [new Map([[1, 2]])],
      'a Set': [new Set([1])],
      'a typed array': [new Uint8Array(2)],
      'an ArrayBuffer': [new ArrayBuffer(2)],
      'a RegExp': [/private/],
      'an Error': [Object.assign(new Error('private'), { code: 1 })],
      'a Promise': [Promise.resolve()],
      'search parameters': [new URLSearchParams('private')],
      'a function': [throwing],
      'a symbol': [Symbol('private')],
      'a gap in a list': [[undefined], '[0]'],
      'a boxed NaN': [Object(Number.NaN)],
      'an invalid Date': [new Date(Number.NaN)],
      'a toJSON that gives a BigInt': [{ toJSON: () => 5n }],
      'a toJSON that throws': [{ toJSON: throwing }],
      'a getter that throws': [Object.defineProperty({}, 'a', { enumerable: true, get: throwing })],
      'a cycle': [circular, '.list[0].list[0]'],
    }),
  )('%s is refused with its field, after the messages before it', async (_, [value, path = '']) => {
    const { deckard, count } = await wiredClient();
    const messages = numbered(4, (n) => ({ queue: 'q', payload: n === 2 ? { value } : {} }));
    const error = await deckard.add(messages).catch((thrown) => thrown);
    expect(error).toMatchObject({
      name: 'DeckardError',
      code: 'invalid_argument',
      field: `messages[2].payload.value${path}`,
      accepted: 2,
    });
    expect([await count(), error.message.includes('private')]).toEqual([2, false]);
  });

  test('is counted from the first message of a split add', async () => {
    const { deckard } = await wiredClient();
    const messages = numbered(1200, (n) => ({ queue: 'q', delayMs: n === 1100 ? Number.NaN : 0 }));
    await expect(deckard.add(messages)).rejects.toMatchObject({
      field: 'messages[1100].delayMs',
      accepted: 1100,
    });
  });

  test('is refused in any other request too', async () => {
    const { deckard } = await wiredClient();
    const failures = await Promise.allSettled([
      deckard.pull({ queue: 'q', maxScore: Number.NaN }),
      deckard.nackBatch({ messages: [key, { ...key, lockMs: Infinity }] }),
      deckard.remove({ queue: 'q', ids: new Set(['a']) }),
      deckard.editQueue({ queue: 'q', configuration: { maxAttempts: 3n } }),
    ]);
    expect(failures.map(({ reason }) => reason.field)).toEqual([
      'maxScore',
      'messages[1].lockMs',
      'ids',
      'configuration.maxAttempts',
    ]);
  });

  test('does not include a toJSON, an undefined property, a plain instance or a shared part', async () => {
    const { deckard, get } = await wiredClient();
    const shared = Object.assign(Object.create(null), { n: 1 });
    const payload = {
      date: new Date(0),
      map: Object.assign(new Map(), { toJSON: () => 'mine' }),
      absent: undefined,
      instance: new (class Point {
        x = 1;
      })(),
      twice: [shared, shared, null],
    };
    await deckard.add([{ ...key, payload, score: undefined }]);
    expect((await get('a')).payload).toEqual(JSON.parse(JSON.stringify(payload)));
  });
});

test('a source that reuses one object has each of its messages sent as it was', async () => {
  const { deckard, count } = await wiredClient();
  function* messages(message = { ...key }) {
    for (const id of 'abc') yield Object.assign(message, { id });
  }
  await deckard.add({ messages: messages() });
  expect(await count()).toBe(3);
});

test('a reschedule whose reply is lost is not sent again, and so earns one run', async () => {
  const { deckard, network, pullOne, ack, count } = await wiredClient();
  let delivery: object;
  network.answer = async (_, proceed) => {
    await proceed();
    delivery ??= await pullOne();
    return outage();
  };
  const adding = deckard.add([{ ...key, reschedule: true }]).catch((error) => error);
  await pass(10_000);
  await ack(delivery, { remove_message: true });
  expect([await adding, await count()]).toMatchObject([{ code: 'unavailable', accepted: 0 }, 0]);
});

test.each([
  ['connect', 1],
  ['getaddrinfo', 1],
  ['write', 1],
  ['read', 0],
])('a reschedule that fails in %s is stored %i times', async (syscall, stored) => {
  const { deckard, network, count } = await wiredClient();
  let failures = 1;
  const error = new TypeError('fetch failed', { cause: { syscall } });
  network.answer = () => (failures-- > 0 ? Promise.reject(error) : undefined);
  deckard.add([{ ...key, reschedule: true }]).catch(() => {});
  await pass(10_000);
  expect(await count()).toBe(stored);
});

test('an add that skips what is invalid counts places from its first message, and covers what cannot be sent', async () => {
  const { deckard, count } = await wiredClient();
  const messages = Array.from({ length: 1500 }, (_, n) => ({ queue: 'q', id: `m${n % 1499}` }));
  Object.assign(messages[3], { payload: { n: 1n } });
  Object.assign(messages[1100], { id: '' });
  Object.assign(messages[1200], { stringPayload: 'x'.repeat(5_000_000) });
  expect(await deckard.add({ messages, onInvalid: 'skip', ifExists: 'skip' })).toEqual({
    createdCount: 1496,
    updatedCount: 0,
    skippedCount: 1,
    invalid: [
      { index: 3, field: 'messages[3].payload.n', message: expect.stringContaining('bigint') },
      { index: 1100, field: 'messages[1100].id', message: 'messages[1100].id must not be empty' },
      { index: 1200, field: 'messages[1200]', message: expect.stringContaining('too large') },
    ],
  });
  expect(await count()).toBe(1496);
});
