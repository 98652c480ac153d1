/** Messages a second, beside BullMQ on the same Redis: npm run bench [-- --rounds 5 --only client] */
import assert from 'node:assert/strict';
import { parseArgs } from 'node:util';
import { bareHttp, bullmq, client } from './contenders.ts';
import { cpuMs, idOf, median, rounded, startStack } from './stack.ts';

const MESSAGES = 20_000;
const WARM_UP_ROUNDS = 2;
const ALL_IDS = Array.from({ length: MESSAGES }, (_, n) => idOf(n)).sort();

const { values } = parseArgs({
  options: { rounds: { type: 'string', default: '5' }, only: { type: 'string' } },
});
const contenders = Object.entries({ client, http: bareHttp, bullmq }).filter(
  ([name]) => name === (values.only ?? name),
);
const stack = await startStack();

async function timed(act) {
  const cpu = () => Object.values(stack.pids).map(cpuMs);
  const [before, startMs] = [cpu(), performance.now()];
  const result = await act();
  const rate = MESSAGES / ((performance.now() - startMs) / 1000);
  return {
    result,
    rate,
    cpuMicros: cpu().map((ms, index) => (1000 * (ms - before[index])) / MESSAGES),
  };
}

async function runOnce(open, name: string) {
  const runs = {};
  for (const [job, isCyclic] of [
    ['pull, ack with removal', false],
    ['pull, cyclic ack', true],
  ]) {
    const queue = open(stack, `${name}-${isCyclic}`);
    const added = await timed(() => queue.add(MESSAGES));
    runs.add ??= added;
    assert.equal(await queue.count(), MESSAGES);
    runs[job] = await timed(() => queue.work(MESSAGES, isCyclic));
    assert(
      String(runs[job].result.sort()) === String(ALL_IDS),
      `${name}, ${job}: a message was missed or repeated`,
    );
    assert.equal(await queue.count(), isCyclic ? MESSAGES : 0);
    await queue.close();
  }
  return runs;
}

const results = Object.fromEntries(contenders.map(([name]) => [name, []]));
try {
  for (let round = 1 - WARM_UP_ROUNDS; round <= Number(values.rounds); round++) {
    for (const [name, open] of round % 2 ? contenders : contenders.toReversed()) {
      const runs = await runOnce(open, `${name}-${round}`);
      if (round > 0) results[name].push(runs);
    }
  }
} finally {
  await stack.remove();
}

const rateOf = (name: string, job: string) => median(results[name].map((runs) => runs[job].rate));
console.log('Medians. The last four columns are microseconds of CPU for each message.');
console.table(
  Object.keys(Object.values(results)[0][0]).flatMap((job) =>
    Object.entries(results).map(([name, rounds]) => {
      const rates = rounds.map((runs) => Math.round(runs[job].rate));
      const cpu = Object.keys(stack.pids).map((part, index) => [
        part,
        Math.round(median(rounds.map((runs) => runs[job].cpuMicros[index]))),
      ]);
      return {
        job,
        queue: name,
        'a second': median(rates),
        range: `${Math.min(...rates)} to ${Math.max(...rates)}`,
        ...(results.bullmq && { '× BullMQ': rounded(rateOf(name, job) / rateOf('bullmq', job)) }),
        ...Object.fromEntries(cpu),
      };
    }),
  ),
);
