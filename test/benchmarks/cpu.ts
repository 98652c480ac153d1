/** The server's CPU time for a message on DynamoDB: npm run bench:cpu [-- ANOTHER_BUILT_CHECKOUT...] */
import assert from 'node:assert/strict';
import { Deckard } from '#client';
import { dynamoSettings, redisSettings } from '../support/local-server.ts';
import { startDynalite, startRedis } from '../support/servers.ts';
import { cpuMs, idOf, median, PAYLOAD, rounded, startBuiltServer } from './stack.ts';

const WARM_UP_ROUNDS = 2;
const ROUNDS = 5;

/** Messages in a round, by the size of a batch. */
const COUNTS = new Map([
  [100, 2000],
  [1, 300],
]);

const [redis, dynalite] = [await startRedis(), await startDynalite()];
const builds = [];
for (const [index, folder] of ['.', ...process.argv.slice(2)].entries()) {
  const name = `cpu${index}`;
  const settings = { ...redisSettings(redis.uri, name), ...dynamoSettings(dynalite.uri, name) };
  builds.push({ folder, ...(await startBuiltServer(settings, folder)) });
}

async function measure({ server, url }, batch: number, count: number) {
  const deckard = new Deckard({ url });
  async function microsecondsOf(handle) {
    const startMs = cpuMs(server.pid);
    for (let first = 0; first < count; first += batch) await handle(first);
    return (1000 * (cpuMs(server.pid) - startMs)) / count;
  }
  const messageAt = (n: number) => ({ queue: 'q', id: idOf(n), payload: PAYLOAD });
  const add = await microsecondsOf((first) =>
    deckard.add(Array.from({ length: batch }, (_, n) => messageAt(first + n))),
  );
  const claims = [];
  const pull = await microsecondsOf(async () => {
    const { messages } = await deckard.pull({ queue: 'q', amount: batch });
    for (const { queue, id, receipt } of messages)
      claims.push({ queue, id, receipt, removeMessage: true });
  });
  assert.equal(claims.length, count);
  const ack = await microsecondsOf((first) =>
    deckard.ackBatch({ messages: claims.slice(first, first + batch) }),
  );
  assert.deepEqual(await deckard.count(), { count: 0 });
  return { add, pull, ack, all: add + pull + ack };
}

try {
  const rows = [];
  for (const [batch, count] of COUNTS) {
    const rounds = builds.map(() => []);
    for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
      for (const [index, build] of builds.entries()) {
        const measured = await measure(build, batch, count);
        if (round >= 0) rounds[index].push(measured);
      }
    }
    for (const [index, own] of rounds.entries()) {
      const medianOf = (step) => [`${step} µs`, rounded(median(own.map((each) => each[step])), 0)];
      const steps = Object.fromEntries(Object.keys(own[0]).map(medianOf));
      rows.push({ build: builds[index].folder, batch, ...steps });
    }
  }
  console.table(rows);
} finally {
  await Promise.all(builds.map(({ server }) => server.stop('SIGTERM')));
  await Promise.all([redis.remove(), dynalite.remove()]);
}
