import { expect, test } from 'vitest';
import { servers } from '../support/engines.ts';
import { runChaos } from './chaos.ts';

test.skipIf(!servers.redis || !servers.mongodb).each([
  { redis: 'cluster', storage: 'mongodb' },
  // The failover with new servers kills them and Redis anyway.
  {
    redis: 'standalone',
    storage: 'dynamodb',
    without: ['kill a server', 'kill Redis', 'fail over with the same servers'],
  },
])(
  'one round of havoc breaks no promise: Redis $redis with $storage',
  { timeout: 400_000 },
  async ({ without, ...stack }) => {
    const report = await runChaos(stack, 0, 1, without);
    expect(report.violations).toEqual([]);
    expect(Math.min(report.removals, report.deadLetters)).toBeGreaterThan(0);
  },
);
