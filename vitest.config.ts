import { defineConfig } from 'vitest/config';
import { RUNS_LONG_TESTS } from './test/support/programs.ts';

export default defineConfig({
  test: {
    // Some benchmarks need the deployment test's stand-ins, and so vitest.
    include: [process.env.DECKARD_BENCH ? 'test/benchmarks/*.bench.ts' : 'test/**/*.test.ts'],
    exclude: RUNS_LONG_TESTS ? [] : ['**/*.long.test.ts'],
    globalSetup: 'test/support/global-setup.ts',
    setupFiles: 'test/support/offline.ts',
    // Generous, since they only end a test that hangs: no test asserts on speed.
    testTimeout: 300_000,
    hookTimeout: 120_000,
    expect: { requireAssertions: true, poll: { timeout: 60_000, interval: 25 } },
    maxWorkers: 2,
  },
});
