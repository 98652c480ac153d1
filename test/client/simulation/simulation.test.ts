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
  ['a suspect runs alone', 'gate', 'this.#inside.add(leave);', ''],
  ['work is met on time', 'puller', '?? Infinity) - nowMs', '?? Infinity) - Date.now()'],
  [
    'no lease is held beside a suspect',
    'dispatcher',
    'return this.#parts.settler.release(',
    'void this.#parts.settler.release(',
  ],
  [
    'a handler is aborted before its message runs again',
    'leases',
    'lease.abort.abort(lost(why));',
    '',
  ],
  ['the healthy are done', 'suspects', 'return timeouts >= this', 'return false && this'],
  [
    'a worker outlasts passing faults',
    'puller',
    'this.firstPulledAtMs === undefined ||',
    'true ||',
  ],
  ['a stop keeps to its grace', 'worker', '() => this.#abortHandlers()', '() => 0'],
  ['a stop uses no attempt', 'runner', 'end(HAND_BACK)', 'end(failure(error))'],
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
