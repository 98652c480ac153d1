import { expect, test } from 'vitest';
import { openMongo, removing, servers } from '../support/engines.ts';
import { waitFor } from '../support/processes.ts';
import { additionOf } from '../support/records.ts';
import { startMongo, startReplicaSet } from '../support/servers.ts';

const KILLS = 6;

test.skipIf(!servers.mongodb).each([
  ['a standalone', startMongo],
  ['a replica set', startReplicaSet],
])(
  'what %s has acknowledged survives its being killed, whatever the URI asks for',
  { timeout: 300_000 },
  async (_, start) => {
    const mongo = removing(await start());
    const storage = openMongo(`${mongo.uri}/?directConnection=true&w=0&journal=false`);
    const acknowledged = [];
    let sent = 0;
    let isOver = false;
    const writers = Array.from({ length: 8 }, async () => {
      while (!isOver) {
        const addition = additionOf(`m${sent++}`);
        await storage.put([addition]).then(
          () => acknowledged.push(addition),
          () => {},
        );
      }
    });
    for (let kills = 0; kills <= KILLS; kills++) {
      if (kills > 0) await mongo.process.stop('SIGKILL').then(() => mongo.process.start());
      const before = acknowledged.length;
      await waitFor('more writes', () => acknowledged.length > before + 200);
    }
    isOver = true;
    await Promise.all(writers);
    expect(await storage.readRecords(acknowledged)).not.toContain(undefined);
  },
);
