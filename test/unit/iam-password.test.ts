import { afterEach, expect, test, vi } from 'vitest';
import { iamPassword } from '#cache/redis/iam-password';
import { presignConnect } from '../support/sdk-signer.ts';

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

test.each([undefined, 'a+b/c=='])(
  'the password is what the AWS SDK presigns, with the session token %s',
  async (sessionToken) => {
    const atMs = Date.UTC(2027, 0, 2, 3, 4, 5);
    vi.setSystemTime(atMs);
    vi.stubEnv('AWS_SESSION_TOKEN', sessionToken);
    const login = { cacheName: 'deckard-1', region: 'eu-west-1' };
    const user = 'default.iam-user';
    const credentials = { accessKeyId: 'test', secretAccessKey: 'test', sessionToken };

    const [start, query] = (await iamPassword(login).create(user)).split('?');
    expect(start).toBe('deckard-1/');
    expect(Object.fromEntries(new URLSearchParams(query))).toEqual(
      await presignConnect({ ...login, user, credentials, atMs }),
    );
  },
);
