import { expect, test } from 'vitest';
import { servers } from '../support/engines.ts';
import { runChaos } from './chaos.ts';

test.skipIf(!servers.redis || !servers.mongodb).each([
  { redis: 'cluster', storage: 'mongodb' },
  { redis: 'standalone', storage: 'dynamodb' },
])(
  'one round of every havoc breaks no promise: Redis $redis with $storage',
  { timeout: 400_000 },
  async (stack) => {
    const report = await runChaos(stack, 0, 1);
    expect(report.violations).toEqual([]);
    expect(Math.min(report.removals, report.deadLetters)).toBeGreaterThan(0);
  },
);
