/** Rewrites the README's picture of the console, from a test queue. Takes the path of Chromium. */
import { chromium } from 'playwright-core';
import { startTestQueue } from '#testing';

const SITES = { news: 940, shop: 2310, docs: 410, blog: 160, wiki: 720, forum: 95 };
const CHART_SAMPLES = 13;

const { deckard, url, stop } = await startTestQueue();

function fill(queue: string, count: number, delayMs = 0): Promise<unknown> {
  return deckard.add(
    Array.from({ length: count }, () => ({ queue, id: crypto.randomUUID(), delayMs })),
  );
}

async function take(queue: string, amount: number, fields: object): Promise<void> {
  const { messages } = await deckard.pull({ queue, amount });
  await deckard.nackBatch({ messages: messages.map(({ id }) => ({ queue, id, ...fields })) });
}

for (const [site, count] of Object.entries(SITES)) await fill(`sites::${site}.example`, count);
await take('sites::shop.example', 128, { deadLetter: true, reason: 'HTTP 503' });
await deckard.editQueue({ queue: 'sites::shop.example', configuration: { paused: true } });
await fill('sync', 1800, 900_000);
await fill('sync', 60);
await take('sync', 3, { park: true, reason: 'HTTP 401' });
await fill('webhooks', 24);
await deckard.pull({ queuePrefix: 'sites', amount: 40 });
await deckard.pull({ queue: 'sync', amount: 10 });
await take('webhooks', 1, { lockQueueMs: 3_600_000, reason: 'HTTP 429' });

const browser = await chromium.launch({ executablePath: process.argv[2] ?? '/usr/bin/chromium' });
const page = await browser.newPage({ viewport: { width: 1280, height: 740 } });
await page.goto(url);
for (let sample = 0; sample < CHART_SAMPLES; sample++) {
  await page.waitForResponse('**/count');
  if (sample < 7) await fill('sites::shop.example', 450);
  else await take('sites::news.example', 140, { removeMessage: true });
}
await page.keyboard.press('r');
await page.waitForResponse('**/count');
await page.waitForTimeout(500);
await page.screenshot({ path: 'docs/console.png' });
await browser.close();
await stop();
