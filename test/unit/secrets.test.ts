import { GetSecretValueCommand, SecretsManagerClient } from '@aws-sdk/client-secrets-manager';
import { mockClient } from 'aws-sdk-client-mock';
import { expect, onTestFinished, test, vi } from 'vitest';
import { closeContext, openContext, readServiceSettings } from '#runtime';
import { Secret } from '../../packages/runtime/secrets.ts';
import { recordingLog } from '../support/recording-log.ts';

function secretsManager() {
  const mock = mockClient(SecretsManagerClient);
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => {
    mock.restore();
    vi.useRealTimers();
  });
  return mock.on(GetSecretValueCommand);
}

test('an outage of Secrets Manager keeps the last value, and a new value closes the old', async () => {
  secretsManager()
    .resolvesOnce({ SecretString: 'first' })
    .rejectsOnce('down')
    .resolves({ SecretString: 'second' });
  const closed = [];
  const secret = new Secret({
    id: 's',
    maxAgeMs: 60_000,
    neededBy: 'cache',
    mayGoStale: true,
    log: recordingLog([]),
    open: (text) => text,
    close: async (old) => void closed.push(old),
  });
  const after = (ms: number) => vi.setSystemTime(Date.now() + ms) && secret.read();
  expect([await after(0), await after(60_000), await after(4999), await after(1)]).toEqual([
    'first',
    'first',
    'first',
    'second',
  ]);
  expect(closed).toEqual(['first']);
});

test.each([
  ['{"url": "https://h", "token": password}', 'it is not valid JSON'],
  ['{"url": "https://h", "password": "password"}', 'token is required'],
  ['{"url": "password", "token": "t"}', 'url must be a URL'],
])('the secret %s is an outage that says why without quoting it', async (SecretString, reason) => {
  secretsManager().resolves({ SecretString });
  const context = await openContext(
    readServiceSettings({
      DECKARD_STORAGE_TYPE: 'memory',
      DECKARD_CACHE_TYPE: 'upstash',
      DECKARD_CACHE_SECRET: 's',
    }),
  );
  const { message, detail } = await context.cache.listings.count(null).catch((error) => error);
  await closeContext(context);
  expect([message, detail]).toEqual([
    'the cache is unavailable',
    expect.stringContaining(`secret s: ${reason}`),
  ]);
  expect(detail).not.toContain('password');
});
