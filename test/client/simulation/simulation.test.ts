import { expect, test } from 'vitest';
import { RUNS_LONG_TESTS } from '../../support/programs.ts';
import { importVariant } from '../../support/variant.ts';
import { simulate } from './simulate.ts';

const range = (first: number, count: number) => Array.from({ length: count }, (_, n) => first + n);

test.each(range(0, RUNS_LONG_TESTS ? 15 : 1).map((n) => 1 + 6 * n))(
  "the worker's promises hold for 6 seeds from %i",
  async (first) => {
    for (const seed of range(first, 6))
      expect((await simulate(seed)).broken, `seed ${seed}`).toEqual([]);
  },
);

test('a seed replays exactly', async () => {
  expect((await simulate(3)).history).toEqual((await simulate(3)).history);
});

const SABOTAGES = [
  ['failures back off', 'verdicts', "{ verdict: 'retry' }", '{}'],
  ['work is met on time', 'puller', '?? Infinity) - reply.nowMs', '?? Infinity) - Date.now()'],
  [
    'a handler is aborted before its message runs again',
    'leases',
    "lease.abort.abort(new DeckardError('lease_lost', why));",
    '',
  ],
  ['concurrency holds', 'runner', 'concurrency - this.running.size', 'concurrency'],
  [
    'a worker outlasts passing faults',
    'puller',
    'this.firstPulledAtMs !== undefined &&',
    'false &&',
  ],
  ['a stop keeps to its grace', 'worker', '() => this.#abortHandlers()', '() => 0'],
  ['a stop uses no attempt', 'runner', 'stopped), RELEASE)', 'stopped))'],
];

test.each(SABOTAGES.slice(0, RUNS_LONG_TESTS ? undefined : 4))(
  'with a guard cut out, it finds that this is broken: %s',
  async (promise, file, code, instead) => {
    const edit = { file: `packages/client/worker/${file}.ts`, code, instead };
    const subject = await importVariant('test/client/simulation/subject.ts', [edit]);
    let found: string | undefined;
    for (let seed = 1; !found && seed <= 60; seed++)
      found = (await simulate(seed, subject)).broken.find((each) => each.startsWith(promise));
    expect(found).toBeDefined();
  },
);
