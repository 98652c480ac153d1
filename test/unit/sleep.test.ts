import { getEventListeners } from 'node:events';
import { expect, test } from 'vitest';
import { sleep } from '#core';

test('a sleep that has ended leaves no listener, of which Node warns at eleven', async () => {
  const { signal } = new AbortController();
  await sleep(1, signal);
  expect(getEventListeners(signal, 'abort')).toEqual([]);
});
