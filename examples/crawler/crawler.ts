/** A polite crawler. Each site is a queue, and each page a message that comes round every hour. */
import type { Deckard, Worker } from '#client';
import { GAP_MS } from './web.ts';

const HOUR_MS = 3_600_000;

export interface Page {
  host: string;
  path: string;
}

export async function openCrawler(
  deckard: Deckard,
  queuePrefix: string,
  webUrl: string,
): Promise<{ discover(pages: Page[]): Promise<unknown>; startWorker(): Worker }> {
  await deckard.editQueue({
    queuePrefix,
    configuration: {
      rateLimit: 1,
      maxInFlight: 1,
      intervalMs: HOUR_MS,
      backoffMs: 1000,
      maxAttempts: 5,
    },
  });

  // Adding a page that is already queued leaves its score, lock and lease alone.
  const discover = (pages: Page[]): Promise<unknown> =>
    deckard.add(pages.map(({ host, path }) => ({ queue: `${queuePrefix}::${host}`, id: path })));

  const startWorker = (): Worker =>
    deckard.work({ queuePrefix, concurrency: 100 }, async ({ queue, id }, job) => {
      const host = queue.slice(`${queuePrefix}::`.length);
      const response = await fetch(`${webUrl}/${host}${id}`);
      // The rate limit spaces deliveries. This spaces requests too, however slow a worker is to send one.
      const askedMs = 1000 * Number(response.headers.get('retry-after')) || 0;
      const lockQueueMs = Math.min(Math.max(askedMs, GAP_MS), HOUR_MS);
      if (!response.ok) return job.retry({ reason: `HTTP ${response.status}`, lockQueueMs });

      const { links } = (await response.json()) as { links: string[] };
      await discover(links.map((path) => ({ host, path })));
      job.again({ lockQueueMs });
    });

  return { discover, startWorker };
}
