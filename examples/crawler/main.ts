/**
 * Crawls a make-believe web, one of whose sites has a backlog, and reports how polite it was.
 *
 *   npm start
 *   npm run example [-- --sites 5000 --backlog 100000 --workers 4]
 */
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { Deckard } from 'deckard-serverless';
import { openCrawler } from './crawler.ts';
import { GAP_MS, RETRY_AFTER_MS, startWeb, TOUCHY_SITE } from './web.ts';

const { values } = parseArgs({
  options: {
    sites: { type: 'string', default: '50' },
    backlog: { type: 'string', default: '1000' },
    workers: { type: 'string', default: '4' },
  },
});
const BIG_SITE = 'big.test';
const hosts = Array.from({ length: Number(values.sites) }, (_, n) => `site${n}.test`);
const backlog = Array.from({ length: Number(values.backlog) }, (_, n) => ({
  host: BIG_SITE,
  path: `/${n}`,
}));

const web = await startWeb();
const deckard = new Deckard();
const queuePrefix = `crawl${Date.now()}`;
const visitsTo = (host: string): number[] => web.visits.get(host) ?? [];

try {
  const { discover, startWorker } = await openCrawler(deckard, queuePrefix, web.url);
  await discover([...backlog, ...hosts.map((host) => ({ host, path: '/' }))]);
  const startMs = Date.now();
  const workers = Array.from({ length: Number(values.workers) }, startWorker);
  const queued = async (queue?: string): Promise<number> =>
    (await deckard.count(queue ? { queue } : { queuePrefix })).count;
  while ((await queued()) > (await queued(`${queuePrefix}::${BIG_SITE}`))) await sleep(100);
  await Promise.all(workers.map((worker) => worker.stop()));

  const gapsOf = (times: number[]): number[] =>
    times.slice(1).map((atMs, n) => atMs - (times[n] as number));
  const shortestGapMs = [...web.visits.values()].flatMap(gapsOf).reduce((a, b) => Math.min(a, b));
  const [backedOffMs = 0] = gapsOf(visitsTo(TOUCHY_SITE));
  const lastStartMs = hosts.reduce((last, host) => Math.max(last, visitsTo(host)[0] ?? 0), 0);
  console.log(`Crawled ${hosts.length} sites in ${Date.now() - startMs} ms`);
  console.log(`Each had its first visit within ${lastStartMs - startMs} ms`);
  console.log(`The site with the backlog had ${visitsTo(BIG_SITE).length} visits`);
  console.log(`Shortest gap between two requests to a site: ${shortestGapMs} ms`);
  console.log(`Pause after a 429: ${backedOffMs} ms`);
  const repeats = [...web.served.values()].filter((times) => times > 1).length;
  console.log(`Fetched ${web.served.size} URLs, ${repeats} of them more than once`);
  if (repeats > 0 || shortestGapMs < GAP_MS || backedOffMs < RETRY_AFTER_MS) process.exitCode = 1;
  await deckard.purge({ queuePrefix });
} finally {
  web.stop();
}
