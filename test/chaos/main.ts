import '../support/offline.ts';
import { parseArgs } from 'node:util';
import { runChaos } from './chaos.ts';

const USAGE = `npm run chaos -- [options]
  --minutes N      in all, shared between the stacks (default: 10)
  --storage NAME   only mongodb, or only dynamodb
  --seed N         picks the havoc and the load, though real timing never repeats`;

const text = { type: 'string' };
const { values } = parseArgs({
  options: { minutes: text, storage: text, seed: text, help: { type: 'boolean' } },
});
const minutes = Number(values.minutes ?? 10);
const seed = Number(values.seed ?? Math.floor(Math.random() * 1e9));
const stacks = ['mongodb', 'dynamodb']
  .filter((storage) => storage === (values.storage ?? storage))
  .flatMap((storage) => ['standalone', 'cluster'].map((redis) => ({ redis, storage })));
if (values.help || !(minutes > 0 && Number.isInteger(seed) && stacks.length > 0)) {
  console.log(USAGE);
  process.exit(values.help ? 0 : 2);
}
// Exiting is what stops the servers.
process.on('SIGINT', () => process.exit(130)).on('SIGTERM', () => process.exit(143));

let failed = 0;
for (const stack of stacks) {
  console.log(`Redis ${stack.redis} with ${stack.storage}, seed ${seed}`);
  const report = await runChaos(stack, (minutes * 60_000) / stacks.length, seed);
  console.log(report);
  if (report.violations.length > 0) failed++;
}
console.log(`${stacks.length - failed} passed, ${failed} failed`);
process.exitCode = failed > 0 ? 1 : 0;
