/** The README's worker, which sets no option and gives no verdict, on each pair of engines. */
import { expect, onTestFinished, test } from 'vitest';
import { Deckard } from '#client';
import { CACHES, onEach, STORAGES } from '../support/engines.ts';
import { blocksOf } from '../support/readme.ts';
import { openService } from '../support/service.ts';

const DAY_MS = 86_400_000;
const AsyncFunction = (async () => {}).constructor;

const PAIRS = CACHES.flatMap((cache) =>
  STORAGES.map((storage) => ({
    name: `${cache.name} + ${storage.name}`,
    isAvailable: cache.isAvailable && storage.isAvailable,
    open: () => openService(cache, storage),
  })),
);

/** Runs the README's code as it stands, on the service's clock. Returns what it prints. */
async function runReadme({ send, now }) {
  const printed = [];
  const workers = [];
  async function fetch(url: string, { body }) {
    const reply = await send(new URL(url).pathname, body);
    return new Response(reply.body, { status: reply.status });
  }
  class Wired extends Deckard {
    constructor() {
      super({ fetch, timeoutMs: 100_000 });
    }
    work(options, handler) {
      workers.push(super.work(options, handler));
    }
  }
  class ServiceDate extends Date {
    static now = now;
    constructor() {
      super(now());
    }
  }
  const run = AsyncFunction(
    'Deckard',
    'Date',
    'console',
    blocksOf().worker.replace(/^import .*/, ''),
  );
  await run(Wired, ServiceDate, { log: (line) => printed.push(line) });
  const [worker] = workers;
  onTestFinished(() => worker.stop());
  return { printed, worker };
}

onEach(PAIRS, (open) =>
  test('it runs a one-off job once, and a scheduled one at each slot', async () => {
    const service = await open();
    const { add, get, advance, now, count } = service;
    await add({ queue: 'sync', id: 'once' });
    const { printed, worker } = await runReadme(service);
    const expected = ['Syncing once since the start', 'Syncing acme since the start'];
    for (let acks = 1; acks <= 4; acks++) {
      await expect.poll(() => get('acme', 'sync')).toMatchObject({ diagnostics: { acks } });
      await expect.poll(() => count('sync')).toBe(1);
      const { due_at_ms: slotMs } = await get('acme', 'sync');
      expect([slotMs % DAY_MS, slotMs - now() <= DAY_MS]).toEqual([3_600_000, true]);
      if (acks === 4) break;
      expected.push(`Syncing acme since ${new Date(now()).toISOString()}`);
      advance(slotMs - now());
      worker.wake();
    }
    expect(await worker.stop()).toEqual({ settled: 5, failed: 0, lost: 0 });
    expect(printed.sort()).toEqual(expected.sort());
  }),
);
