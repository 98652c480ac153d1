/**
 * Records what a release's woken worker says to that release's own service:
 *
 *   node --import tsx test/compatibility/record-worker.ts CHECKOUT
 *
 * CHECKOUT is the release's, after `npm ci`. A recording is never edited or made again.
 */
import '../support/offline.ts';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { ROOT } from '../support/programs.ts';
import { gistOf, handler, IDS } from './worker-scenario.ts';

const [path] = process.argv.slice(2);
if (!path) {
  console.error('Usage: record-worker.ts CHECKOUT');
  process.exit(2);
}
const checkout = resolve(path);
const { version } = JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8'));
const { Deckard } = await import(join(checkout, 'dist/client/index.mjs'));
const { startTestQueue } = await import(join(checkout, 'dist/testing/index.mjs'));

const lines = [];
let previous = Promise.resolve();

/** Requests go one at a time, so that the recording has them in the order in which they took effect. */
function recordingFetch(url: string, init) {
  previous = previous.then(async () => {
    const response = await fetch(url, init);
    const gist = gistOf(await response.clone().json());
    lines.push(
      JSON.stringify({ name: url.split('/v1/')[1], request: JSON.parse(init.body), gist }),
    );
    return response;
  });
  return previous;
}

const { url, stop } = await startTestQueue();
const deckard = new Deckard({ url, token: 'any', fetch: recordingFetch });
await deckard.add(IDS.map((id) => ({ queue: 'q', id })));
const wakeUp = { due_at_ms: Date.now(), wait_ms: 0, window_ms: 1000 };
await deckard.lambdaWorker({ queue: 'q', onError() {} }, handler)(
  { Records: [{ body: JSON.stringify(wakeUp) }] },
  { getRemainingTimeInMillis: () => 60_000 },
);
await deckard.call('list-messages', { queue: 'q' });
await stop();

const folder = join(ROOT, 'test/fixtures/workers');
mkdirSync(folder, { recursive: true });
writeFileSync(join(folder, `${version}.jsonl`), `${lines.join('\n')}\n`, { flag: 'wx' });
