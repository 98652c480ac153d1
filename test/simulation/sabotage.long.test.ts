/** Shows that the checkers can fail: each guard is cut out of the source in turn, and must be missed. */
import { expect, test } from 'vitest';
import { importVariant } from '../support/variant.ts';

const GUARDS = [
  {
    guard: 'the receipt check',
    file: 'packages/cache/redis/lua/settle.lua',
    code: "if receipt ~= '' and not Entry.has_receipt(entry, receipt) then return false end",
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
    code: 'Math.min(...state.readers',
    instead: 'Math.max(...state.readers',
    verdict: /cleaned before every reader/,
  },
  {
    guard: 'loading settings during a rebuild',
    file: 'packages/cache/redis/lua/lease.lua',
    code: 'epoch ~= loaded_in',
    instead: 'false',
    verdict: /A paused queue delivered|was exceeded/,
  },
  {
    guard: 'remembering the limits of an empty queue',
    file: 'packages/cache/redis/lua/lib/summary.lua',
    code: ' and queue.forget_at == 0',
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

test.each(GUARDS)('without $guard, a seed fails', async (guard) => {
  const { simulate } = await importVariant('test/simulation/simulate.ts', [guard]);
  let failure = '';
  for (let seed = 1; seed <= 600 && !guard.verdict.test(failure); seed++) {
    failure = (await simulate(seed)).failure ?? '';
  }
  expect(failure).toMatch(guard.verdict);
});
