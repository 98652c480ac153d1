import { expect, test } from 'vitest';
import { batchesOf } from '#client/batches';
import { parseRequest } from '#contract';

test('messages full of small lists are cut into requests that the service takes', () => {
  const message = { queue: 'q', id: 'a', payload: { points: Array(500).fill([1, 2]) } };
  const taken = batchesOf(Array(1000).fill(message)).map(
    (messages) => parseRequest('add', JSON.stringify({ messages })).messages.length,
  );
  expect(taken).toEqual([596, 404]);
});
