/** Redis fails over to a real replica that lacks some removals, so it counts a full queue as overfull. */
import { numbersBetween } from '#core';
import { waitFor } from '../support/processes.ts';
import { redisCommand, startRedis } from '../support/servers.ts';
import type { clientsOf } from './clients.ts';
import type { Deployment } from './deployment.ts';
import type { Ledger } from './ledger.ts';

export interface Witnesses {
  clients: ReturnType<typeof clientsOf>;
  ledger: Ledger;
}

const LIMIT = 40;

/** A new replica gets every write so far, and none after. */
async function detachedReplicaOf(primary) {
  await redisCommand(primary.uri, 'CONFIG', 'SET', 'repl-diskless-sync-delay', 0);
  const replica = await startRedis();
  // As a command, so that it is a primary again if it is killed and restarted.
  await redisCommand(replica.uri, 'REPLICAOF', '127.0.0.1', primary.port);
  await waitFor('the replica', async () =>
    String(await redisCommand(replica.uri, 'INFO', 'replication')).includes('link_status:up'),
  );
  await redisCommand(replica.uri, 'REPLICAOF', 'NO', 'ONE');
  return replica;
}

/** If the servers are replaced as well, no process is left that could miss its writes. */
export async function failOver(
  { nodes, proxies, servers }: Deployment,
  { clients, ledger }: Witnesses,
  { queue, replacesServers }: { queue: string; replacesServers: boolean },
): Promise<void> {
  const [old, removed, fresh] = ['old', 'removed', 'fresh'].map((kind) =>
    numbersBetween(0, LIMIT / 2).map((n) => `${kind}${n}`),
  );
  const call = async (name: string, request: object) => {
    for (;;) {
      const reply = await clients.call(name, request);
      if (reply) return reply;
    }
  };
  const add = (ids: string[]) => call('add', { messages: ids.map((id) => ({ queue, id })) });
  const untilTrimmed = () =>
    waitFor('the full queue', async () => (await call('count', { queue })).count <= LIMIT);
  const missingOf = async (ids: string[]) => {
    const replies = await Promise.all(ids.map((id) => call('get-by-id', { queue, id })));
    return ids.filter((_, index) => !replies[index].found);
  };

  await call('edit-queue', { queue, configuration: { max_elements: LIMIT } });
  await add([...old, ...removed]);
  const [primary] = nodes;
  const startMs = Date.now();
  const replica = await detachedReplicaOf(primary);
  await call('remove', { queue, ids: removed });

  const replaced = replacesServers ? servers.map(({ process }) => process) : [];
  await Promise.all([...replaced, primary.process].map((process) => process.stop('SIGKILL')));
  nodes[0] = replica;
  proxies[0].redirect(replica.uri);
  ledger.cacheLost(startMs, Date.now());
  await Promise.all([primary.remove(), ...replaced.map((process) => process.start())]);

  await add(fresh);
  await untilTrimmed();
  const evicted = await missingOf([...old, ...fresh]);
  if (evicted.length > 0) ledger.violations.push(`Evicted within the limit: ${queue} ${evicted}`);

  // This shows that eviction was at work all along.
  await add(['extra']);
  await untilTrimmed();
  const due = await missingOf([...old, ...fresh, 'extra']);
  if (due.length > evicted.length + 1) ledger.violations.push(`Evicted too many: ${queue} ${due}`);
  while (!(await call('purge', { queue })).done);
}
