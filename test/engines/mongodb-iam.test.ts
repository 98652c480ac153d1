import { expect, onTestFinished, test } from 'vitest';
import { STORAGE, servers } from '../support/engines.ts';
import { mongoSettings } from '../support/local-server.ts';
import { Process } from '../support/processes.ts';

/** Only Atlas takes this login. Any other server says so, once the driver has found credentials and asks. */
test.skipIf(!STORAGE.mongodb.isAvailable)(
  "a built function offers MongoDB its role's credentials",
  async () => {
    const script = `const { handler } = await import('./dist/functions/admin.mjs');
    await handler({ rawPath: '/health', requestContext: { http: { method: 'GET' } } });
    console.log('Done');`;
    const uri = `${servers.mongodb}/?authMechanism=MONGODB-AWS&authSource=$external`;
    const admin = new Process([process.execPath, '--input-type=module', '-e', script], /Done/, {
      ...mongoSettings(uri, 'deckard'),
      DECKARD_CACHE_TYPE: 'redis',
      DECKARD_CACHE_URI: servers.redis,
    });
    onTestFinished(async () => void (await admin.stop()));
    await admin.start();
    await expect.poll(() => admin.output).toContain('MongoServerError: MechanismUnavailable');
  },
);
