import { expect, test } from 'vitest';
import { removing, servers, uniqueName } from '../support/engines.ts';
import { mongoSettings } from '../support/local-server.ts';
import { startRedis } from '../support/servers.ts';
import { workWidestMessages } from '../support/widest.ts';

// `npm run bench:limits` does the same on dynalite, which is too slow for it here.
test.skipIf(!servers.redis || !servers.mongodb)(
  'every call and task lives within a 200 MB heap at the largest legal fields',
  async () => {
    const { uri } = removing(await startRedis());
    await expect(
      workWidestMessages(uri, mongoSettings(servers.mongodb, uniqueName()), 1100),
    ).resolves.toBeUndefined();
  },
  600_000,
);
