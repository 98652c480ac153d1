/** Shows that the checkers can fail: each guard is cut out of the source in turn, and must be missed. */
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../support/programs.ts';

const GUARDS = [
  {
    guard: 'the receipt check',
    file: 'packages/cache/memory/cache.ts',
    code: 'if (!isOwn && settle.receipt !== null) return false;',
    instead: '',
    verdict: /A stale receipt was accepted/,
  },
  {
    guard: 'the generation condition',
    file: 'packages/storage/memory/storage.ts',
    code: 'stored?.generation === record.generation',
    instead: 'stored !== undefined',
    verdict: /landed on its message's namesake|An accepted message was deleted/,
  },
  {
    guard: 'the revision condition',
    file: 'packages/storage/memory/storage.ts',
    code: '?.revision === record.revision',
    instead: '',
    verdict: /An accepted message was deleted/,
  },
  {
    guard: 'the recovery recheck',
    file: 'packages/core/recovery/page.ts',
    code: 'applied || repairFor',
    instead: 'repairFor',
    verdict: /Recovery brought back a removed message/,
  },
  {
    guard: 'the trail, leaving versions alone',
    file: 'packages/core/model/trail.ts',
    code: 'stampsOf(later).includes(stampOf(earlier))',
    instead: 'later.version > earlier.version || later.trail === earlier.trail',
    verdict: /A successful settle was lost|A delivery lacks a successful settle/,
  },
  {
    guard: "the writer's second look at the floor",
    file: 'packages/core/dead-letters/append.ts',
    code: ' && position > doubtfulThrough',
    instead: '',
    verdict: /A move deleted what was not in the log/,
  },
  {
    guard: 'waiting for the slowest reader',
    file: 'packages/core/dead-letters/trim.ts',
    code: 'Math.min(...books.readers',
    instead: 'Math.max(...books.readers',
    verdict: /cleaned before every reader/,
  },
  {
    guard: 'loading settings during a rebuild',
    file: 'packages/cache/memory/leasing.ts',
    code: 'epoch === null || epoch === request.loadedIn',
    instead: 'true',
    verdict: /A paused queue delivered|was exceeded/,
  },
  {
    guard: 'remembering the limits of an empty queue',
    file: 'packages/cache/memory/contents.ts',
    code: ' || queue.flow.restsAtMs > 0',
    instead: '',
    verdict: /rate_limit was exceeded|A locked queue delivered/,
  },
  {
    guard: "the mover's look for a reschedule",
    file: 'packages/core/dead-letters/move.ts',
    code: ' && !awaitsReschedule(message)',
    instead: '',
    verdict: /An accepted message was deleted/,
  },
];

async function simulatorWithout({ file, code, instead }) {
  const source = readFileSync(join(ROOT, file), 'utf8');
  expect(source.split(code), `${file} must hold the guard exactly once`).toHaveLength(2);
  const folder = mkdtempSync(join(tmpdir(), 'deckard-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const outfile = join(folder, 'simulate.cjs');
  const cutOut = ({ path }) =>
    path === join(ROOT, file)
      ? { contents: source.replace(code, instead), loader: 'ts' }
      : undefined;
  await build({
    entryPoints: [join(ROOT, 'test/simulation/simulate.ts')],
    outfile,
    bundle: true,
    platform: 'node',
    plugins: [{ name: 'sabotage', setup: ({ onLoad }) => onLoad({ filter: /\.ts$/ }, cutOut) }],
  });
  return createRequire(import.meta.url)(outfile).simulate;
}

test.each(GUARDS)('without $guard, a seed fails', async (guard) => {
  const simulate = await simulatorWithout(guard);
  let failure = '';
  for (let seed = 1; seed <= 600 && !guard.verdict.test(failure); seed++) {
    failure = (await simulate(seed)).failure ?? '';
  }
  expect(failure).toMatch(guard.verdict);
});
