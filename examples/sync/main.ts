/**
 * Gives every customer a first sync from a make-believe partner, and reports how well the quota was used.
 *
 *   npm start
 *   npm run example:sync [-- --customers 500 --workers 2]
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Deckard } from 'deckard-serverless';
import { CALLS_PER_SECOND, startPartner } from './partner.ts';
import { type Customer, deploy, syncFrom } from './sync.ts';

const { values } = parseArgs({
  options: {
    customers: { type: 'string', default: '100' },
    workers: { type: 'string', default: '2' },
  },
});
const ZONES = ['America/New_York', 'Europe/Paris', 'Asia/Tokyo'];
const customers = Array.from(
  { length: Number(values.customers) },
  (_, n): Customer => ({
    id: `customer-${n}`,
    timeZone: ZONES[n % ZONES.length] as string,
    plan: n % 5 ? 'free' : 'pro',
  }),
);

const deckard = new Deckard();
if ((await deckard.count({ queuePrefix: 'sync' })).count > 0)
  throw new Error('The prefix "sync" is in use, and this example would replace its messages');

const partner = await startPartner();
try {
  console.log('Reconciled:', await deploy(deckard, customers));
  const synced = new Set<string>();
  const handler = syncFrom(partner.url, (id) => synced.add(id));
  const workers = Array.from({ length: Number(values.workers) }, () =>
    deckard.work({ queuePrefix: 'sync' }, handler),
  );
  while (synced.size < customers.length) await sleep(100);
  await Promise.all(workers.map((worker) => worker.stop()));

  const { calls } = partner;
  const seconds = ((calls.at(-1)?.atMs ?? 0) - (calls[0]?.atMs ?? 0)) / 1000;
  const refused = calls.filter(({ status }) => status === 429).length;
  const percent = (100 * (calls.length - 1)) / (seconds * CALLS_PER_SECOND);
  console.log(`Synced ${synced.size} customers in ${seconds.toFixed(1)} s`);
  console.log(`Used ${percent.toFixed(1)}% of the quota, and got ${refused} answers of 429`);
  if (refused > 0) process.exitCode = 1;
} finally {
  partner.stop();
  await deckard.purge({ queuePrefix: 'sync' });
}
