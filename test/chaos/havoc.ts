/** What can be done to a deployment. Each act returns once the damage is done and undone. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { Chance } from '../simulation/chance.ts';
import { waitFor } from '../support/processes.ts';
import { redisCommand } from '../support/servers.ts';
import type { Deployment, Stack } from './deployment.ts';
import { failOver, type Witnesses } from './failover.ts';

interface Havoc {
  name: string;
  /** Leases taken before it may be forgotten. */
  losesCache?: true;
  needs?: Partial<Stack>;
  act(deployment: Deployment, chance: Chance, witnesses: Witnesses): Promise<unknown>;
}

async function killAndRestart({ process }) {
  await process.stop('SIGKILL');
  await process.start();
}

/** Moves the slot of a key in use, one key at a time, so that clients meet every redirection. */
async function moveSlot({ nodes }: Deployment, { pick }: Chance) {
  const source = pick(nodes);
  const target = pick(nodes.filter((node) => node !== source));
  const key = await redisCommand(source.uri, 'RANDOMKEY');
  if (!key) return;
  const cluster = (node, ...args) => redisCommand(node.uri, 'CLUSTER', ...args);
  const slot = await cluster(source, 'KEYSLOT', key);
  const targetId = await cluster(target, 'MYID');
  await cluster(target, 'SETSLOT', slot, 'IMPORTING', await cluster(source, 'MYID'));
  await cluster(source, 'SETSLOT', slot, 'MIGRATING', targetId);
  const nextKey = async () => (await cluster(source, 'GETKEYSINSLOT', slot, 1))[0];
  for (let moving = await nextKey(); moving; moving = await nextKey()) {
    await redisCommand(
      source.uri,
      'MIGRATE',
      '127.0.0.1',
      target.port,
      moving,
      0,
      30_000,
      'REPLACE',
    );
    await sleep(20);
  }
  for (const node of [target, ...nodes]) await cluster(node, 'SETSLOT', slot, 'NODE', targetId);
  // A snapshot from before the move would bring keys back to a node that no longer owns them.
  for (const node of nodes) await redisCommand(node.uri, 'SAVE');
}

const HAVOC: Havoc[] = [
  { name: 'kill a server', act: ({ servers }, { pick }) => killAndRestart(pick(servers)) },
  {
    name: 'kill MongoDB',
    needs: { storage: 'mongodb' },
    act: ({ database }) => killAndRestart(database),
  },
  {
    // It comes back from a snapshot, as a replica that was behind would.
    name: 'kill Redis',
    losesCache: true,
    async act({ nodes, stack }, { pick, between }) {
      const node = pick(nodes);
      await redisCommand(node.uri, 'SAVE');
      await sleep(between(0, 1000));
      await killAndRestart(node);
      if (stack.redis === 'standalone') return;
      await waitFor('the cluster', async () =>
        String(await redisCommand(node.uri, 'CLUSTER', 'INFO')).includes('cluster_state:ok'),
      );
    },
  },
  ...[false, true].map((replacesServers) => ({
    name: `fail over with ${replacesServers ? 'new' : 'the same'} servers`,
    needs: { redis: 'standalone' },
    act: (deployment, { token }, witnesses) =>
      failOver(deployment, witnesses, { queue: `full-${token(6)}`, replacesServers }),
  })),
  {
    name: 'empty Redis',
    losesCache: true,
    act: ({ nodes }, { pick }) => redisCommand(pick(nodes).uri, 'FLUSHALL'),
  },
  {
    name: 'flush scripts',
    act: ({ nodes }) => Promise.all(nodes.map(({ uri }) => redisCommand(uri, 'SCRIPT', 'FLUSH'))),
  },
  {
    name: 'drop replies',
    async act({ proxies }) {
      for (let round = 0; round < 10; round++) {
        for (const proxy of proxies) proxy.loseReplyTo(/evalsha|insert|update|delete/i);
        await sleep(100);
      }
    },
  },
  { name: 'move a slot', needs: { redis: 'cluster' }, act: moveSlot },
];

export const havocFor = (stack: Stack) =>
  HAVOC.filter(({ needs = {} }) =>
    Object.entries(needs).every(([part, kind]) => stack[part] === kind),
  );
