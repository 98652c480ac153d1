import { getEventListeners } from 'node:events';
import { expect, test } from 'vitest';
import { sleep } from '#core';

test('sleeps on one signal share a listener, of which Node warns at eleven, and all end with it', async () => {
  const stopping = new AbortController();
  await sleep(1, stopping.signal);
  const sleeps = Array.from({ length: 11 }, () => sleep(3_600_000, stopping.signal));
  expect(getEventListeners(stopping.signal, 'abort')).toHaveLength(1);
  stopping.abort();
  await Promise.all(sleeps);
});
