import { setTimeout as sleep } from 'node:timers/promises';
import { chanceFrom } from '../simulation/chance.ts';
import { runsAlone } from '../simulation/checkers/crashes-isolated.ts';
import { waitFor } from '../support/processes.ts';
import { clientsOf, QUEUES } from './clients.ts';
import { deploy, type Stack } from './deployment.ts';
import { havocFor } from './havoc.ts';
import { Ledger } from './ledger.ts';

const WORKERS = 8;

/** Short enough that a pull whose reply is lost hides nothing for long. */
const FINAL_LEASE_MS = 15_000;

/** Every kind of havoc in turn, under load, at least once and until time is up. Then the reckoning. */
export async function runChaos(
  stack: Stack,
  durationMs: number,
  seed: number,
  without: string[] = [],
) {
  const chance = chanceFrom(seed);
  const ledger = new Ledger();
  const deployment = await deploy(stack);
  const clients = clientsOf(
    deployment.servers.map(({ url }) => url),
    ledger,
    chance,
  );
  const done: Record<string, number> = {};
  let isOver = false;
  const load = [clients.produce, clients.readLog, ...Array(WORKERS).fill(clients.work)].map(
    async (turn) => {
      while (!isOver) await turn();
    },
  );

  try {
    const endMs = Date.now() + durationMs;
    const kinds = havocFor(stack).filter(({ name }) => !without.includes(name));
    for (let round = 0; round < kinds.length || Date.now() < endMs; round++) {
      const { name, act, losesCache } = round < kinds.length ? kinds[round] : chance.pick(kinds);
      const settles = ledger.counts.settles;
      await waitFor('service to resume', () => ledger.counts.settles > settles + 50);
      await sleep(chance.between(0, 1000));
      const startMs = Date.now();
      await act(deployment, chance, { clients, ledger });
      if (losesCache) ledger.cacheLost(startMs, Date.now());
      done[name] = (done[name] ?? 0) + 1;
    }
    isOver = true;
    await Promise.all(load);
    await accountForAll(clients, ledger);
    ledger.checkLeases();
  } finally {
    isOver = true;
    await deployment.remove();
  }
  return {
    ...ledger.counts,
    unknownOutcomes: clients.unknownOutcomes(),
    havoc: done,
    violations: ledger.violations,
  };
}

/** Pulls and reads until all that must exist has come, and the counts say that there is nothing else. */
async function accountForAll(clients, ledger: Ledger): Promise<void> {
  const seen = new Set();
  let left: object;
  await waitFor('every message', async () => {
    let stored = 0;
    for (const queue of QUEUES) {
      for (const { message } of await clients.pull(queue, 1000, FINAL_LEASE_MS)) {
        const { id, receipt } = message;
        seen.add(id);
        // The next one that must run alone waits for this lease.
        if (runsAlone(message))
          await clients.call('release', { messages: [{ queue, id, receipt, lock_ms: 3_600_000 }] });
      }
      await clients.readLog(queue);
      const stats = await clients.call('dlq/stats', { queue_prefix: queue });
      stored += Math.abs(stats?.entries) + Math.abs(stats?.bytes);
    }
    const missing = [
      ...ledger.mustExist().filter((id) => !seen.has(id)),
      ...ledger.unseenDeadLetters(),
    ];
    const undelivered = (await clients.call('count', {}))?.count - seen.size;
    left = { missing, undelivered, stored };
    return missing.length === 0 && undelivered === 0 && stored === 0;
  }).catch(() => ledger.violations.push(`Unaccounted for: ${JSON.stringify(left)}`));
}
