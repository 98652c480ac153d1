import { randomBytes } from 'node:crypto';
import { checkingToken } from '#api';
import type { Deckard } from '#client';
import { forward } from '#console/proxy';
import { SECRET_FRAGMENT } from '#console/secret-fragment';
import { ApiError } from '#contract';
import { createLog } from '#telemetry';
import { listen, type RunningServer } from './listener.ts';

const SECRET_BYTES = 32;

/**
 * Serves the console for a queue that is elsewhere. Since it lends out credentials, it listens only on
 * loopback, and serves only those who have the secret in its `link`.
 */
export async function startConsoleProxy(
  deckard: Deckard,
  port: number,
): Promise<RunningServer & { link: string }> {
  const log = createLog({ logType: 'text', debug: false });
  const secret = randomBytes(SECRET_BYTES).toString('hex');
  const check = checkingToken(secret);
  const server = await listen('127.0.0.1', port, (event) => forward(deckard, event), log, {
    target: deckard.url,
    admit(authorization) {
      try {
        check(authorization);
      } catch {
        throw new ApiError(
          'unauthenticated',
          'open the whole address that "deckard console" printed when it last started',
        );
      }
    },
  });
  return { ...server, link: `${server.url}/${SECRET_FRAGMENT}${secret}` };
}
