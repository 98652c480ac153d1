import { Long } from 'mongodb';
import { expect, test } from 'vitest';
import { Bookmark } from '../../packages/cli/import/bookmark.ts';
import { translate } from '../../packages/cli/import/documents.ts';

const NOW = 1_800_000_000_000;
const messageOf = (fields) =>
  translate({ queue: 'q', id: 'a', last_usage: new Date(NOW - 100), ...fields }, NOW).message;

test.each([
  ['keeps its score', { score: 7, lock_ms: 500 }, { score: 7, locked_until_ms: NOW + 400 }],
  ['that has ended scores as its end', { score: -1, lock_ms: 40 }, { score: NOW - 60 }],
  ['without end is capped', { score: -1, lock_ms: Long.MAX_VALUE }, { locked_until_ms: 9e12 }],
  [
    'is dropped after a nack',
    { score: 7, lock_ms: 500, diagnostics: { acks: 3, consecutive_nacks: 1 } },
    { score: 7, locked_until_ms: 0 },
  ],
])('a lock %s', (_, fields, expected) => expect(messageOf(fields)).toMatchObject(expected));

test("scores are clamped, and Go's nil is nothing", () => {
  expect([Infinity, -5, null].map((score) => messageOf({ score }).score)).toEqual([
    2 ** 53,
    0,
    undefined,
  ]);
  expect(
    messageOf({ metadata: null, diagnostics: null, payload: { k: { typeurl: 't', value: null } } })
      .payload,
  ).toEqual({ k: { type_url: 't', value: '' } });
});

test('a queue without a limit needs no setting', () => {
  for (const document of [{ _id: 'q' }, { _id: 'q', max_elements: -1 }])
    expect(translate(document, NOW)).toEqual({ kind: 'nothing' });
});

test.each([null, 5, 'text', [], {}, { _id: 5 }])('%j is rejected', (document) => {
  expect(translate(document, NOW).kind).toBe('rejected');
});

test('a bookmark of version 0.2.0 keeps its places', () => {
  const bookmark = new Bookmark(String(new Bookmark('["3","2"]')));
  bookmark.noteSeen({ where: '', document: {} });
  expect([...'1234'].map((place) => bookmark.isDone(place))).toEqual([true, false, true, false]);
  expect(bookmark.isOutdated).toBe(false);
});
