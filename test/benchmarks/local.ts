/** The local server on SQLite, beside memory storage; and how long it takes to start: npm run bench:local */
import assert from 'node:assert/strict';
import { Deckard } from '#client';
import { temporaryFolder } from '../support/folders.ts';
import { client } from './contenders.ts';
import { idOf, median, PAYLOAD, rounded, startBuiltServer } from './stack.ts';

const MESSAGES = 10_000;
const SINGLES = 500;
const ROUNDS = 5;

async function rateOf(count: number, act: () => Promise<unknown>) {
  const startMs = performance.now();
  await act();
  return count / ((performance.now() - startMs) / 1000);
}

async function runJobs(url: string) {
  const deckard = new Deckard({ url });
  const queue = client({ url }, 'bench');
  const workAll = (isCyclic: boolean) =>
    rateOf(MESSAGES, async () =>
      assert.equal((await queue.work(MESSAGES, isCyclic)).length, MESSAGES),
    );
  const add = await rateOf(MESSAGES, () => queue.add(MESSAGES));
  const removal = await workAll(false);
  await queue.add(MESSAGES);
  const cyclic = await workAll(true);
  await queue.close();
  const single = await rateOf(SINGLES, async () => {
    for (let n = 0; n < SINGLES; n++) {
      await deckard.add([{ queue: 'single', id: idOf(n), payload: PAYLOAD }]);
      const [{ id, receipt }] = (await deckard.pull({ queue: 'single' })).messages;
      assert((await deckard.ack({ queue: 'single', id, receipt, removeMessage: true })).success);
    }
  });
  return {
    add,
    'pull, ack with removal': removal,
    'pull, cyclic ack': cyclic,
    'add, pull and ack, one a call': single,
  };
}

async function compareSpeeds() {
  const contenders = [];
  try {
    for (const settings of [{ DECKARD_STORAGE_TYPE: 'memory' }, {}])
      contenders.push({ ...(await startBuiltServer(settings)), rounds: [] });
    // The first round warms up.
    for (let round = 0; round <= ROUNDS; round++) {
      for (const { url, rounds } of round % 2 ? contenders : contenders.toReversed())
        rounds.push(await runJobs(url));
    }
  } finally {
    for (const { server } of contenders) await server.stop();
  }
  console.log('Messages a second, as medians.');
  console.table(
    Object.keys(contenders[0].rounds[0]).map((job) => {
      const [memory, sqlite] = contenders.map(({ rounds }) =>
        Math.round(median(rounds.slice(1).map((rates) => rates[job]))),
      );
      return { job, memory, sqlite, ratio: rounded(sqlite / memory) };
    }),
  );
}

async function timeStarts() {
  const { server, url } = await startBuiltServer({ DECKARD_DATA_DIR: temporaryFolder() });
  const timesMs = [];
  try {
    await client({ url }, 'bench').add(MESSAGES);
    for (let round = 0; round < ROUNDS; round++) {
      await server.stop('SIGKILL');
      const startMs = performance.now();
      const [, newUrl] = await server.start();
      timesMs.push(Math.round(performance.now() - startMs));
      assert.equal(await client({ url: newUrl }, 'bench').count(), MESSAGES);
    }
  } finally {
    await server.stop();
  }
  console.log(
    `Milliseconds to start on ${MESSAGES} messages, after kill -9: ${timesMs.join(', ')}`,
  );
}

await compareSpeeds();
await timeStarts();
