/** Each real client, behind a proxy that drops its connections as Lambda does in a freeze. */
import { describe, expect, inject, onTestFinished, test, vi } from 'vitest';
import { tcpTransport } from '#cache/redis/tcp';
import { MAX_IDLE_MS, Reconnecting } from '#core';
import { ElasticStore } from '#telemetry/audit/elastic';
import { otlpTracing } from '#telemetry/otlp';
import { behindProxies } from '../support/behind-proxies.ts';
import { startElasticStandIn } from '../support/elastic-stand-in.ts';
import { CACHE, closing, onEach, removing } from '../support/engines.ts';
import { startOtlpReceiver } from '../support/observers.ts';
import { startProxy } from '../support/proxy.ts';
import { redisCommand, startCluster } from '../support/servers.ts';
import { added, numbered } from '../support/service.ts';

const FREEZE_MS = 10 * 60_000;

/** Returns a way to move the clock without running any timer, as a freeze does. */
function skippingTime() {
  const realNow = Date.now;
  let skippedMs = 0;
  Date.now = () => realNow() + skippedMs;
  onTestFinished(() => {
    Date.now = realNow;
  });
  return (ms: number) => {
    skippedMs += ms;
  };
}

onEach(behindProxies, (open, name) => {
  test('after a freeze no request fails, and each is applied once', async () => {
    const skip = skippingTime();
    const { proxy, add } = await open();
    await add(...numbered(100));
    proxy.purge();
    skip(FREEZE_MS);
    for (const id of ['x', 'y', 'z']) expect(await add({ id })).toEqual(added(1, 0));
    expect((await add(...numbered(100))).updated_count).toBe(100);
  });

  test('steady traffic opens no further connection', async () => {
    const skip = skippingTime();
    const { proxy, add } = await open();
    const before = proxy.connections();
    for (const { id } of numbered(10)) {
      skip(MAX_IDLE_MS / 2);
      await add({ id });
    }
    // MongoDB's driver opens one more by itself, to measure the round trip.
    expect(proxy.connections() - before).toBeLessThanOrEqual(name === 'mongodb' ? 1 : 0);
  });

  test('a reset with no freeze fails one write at most, however many connections it takes', async () => {
    const { proxy, add, post } = await open();
    await add(...numbered(100));
    proxy.purge();
    const addOne = async (id) => (await post('add', { messages: [{ queue: 'q', id }] })).status;
    await addOne('x');
    expect([await addOne('y'), await addOne('z')]).toEqual([200, 200]);
  });
});

test.skipIf(!CACHE.cluster.isAvailable)(
  "traffic to one node of a cluster keeps another's connection from sitting idle",
  async () => {
    const skip = skippingTime();
    const { uri, nodes } = removing(await startCluster(2));
    const transport = closing(tcpTransport({ uri, cluster: true }));
    // The key "b" is on the first node, and "a" on the second.
    const touch = (key) => transport.send('EVAL', 'return 1', [key], []);
    await touch('a');
    await redisCommand(nodes[1].uri, 'CONFIG', 'RESETSTAT');
    for (let step = 0; step < 3; step++) {
      skip(MAX_IDLE_MS / 2);
      await touch('b');
    }
    await expect
      .poll(() => redisCommand(nodes[1].uri, 'INFO', 'commandstats'))
      .toContain('cmdstat_ping:calls=1,');
  },
);

test('the audit store takes entries after a freeze', async () => {
  const skip = skippingTime();
  const proxy = removing(await startProxy(removing(await startElasticStandIn()).uri));
  const store = closing(new ElasticStore({ address: proxy.uri, index: 'deckard' }));
  await store.send([{ entry_id: 'before' }]);
  proxy.purge();
  skip(FREEZE_MS);
  expect(await store.send([{ entry_id: 'after' }])).toEqual([null]);
});

test.skipIf(!inject('programs').includes('otlp-proto'))(
  'spans are sent after a freeze',
  async () => {
    const skip = skippingTime();
    const receiver = removing(await startOtlpReceiver());
    const proxy = removing(await startProxy(receiver.uri));
    vi.stubEnv('OTEL_EXPORTER_OTLP_ENDPOINT', proxy.uri);
    onTestFinished(() => void vi.unstubAllEnvs());
    const tracing = otlpTracing();
    async function send(name) {
      tracing.start(name).end({}, false);
      // On a busy machine a flush stops waiting before the span has arrived.
      await tracing.flush().catch(() => {});
      await expect.poll(() => receiver.spans().map((span) => span.name)).toContain(name);
    }
    await send('before');
    proxy.purge();
    skip(FREEZE_MS);
    await send('after');
    await tracing.close();
  },
);

describe('a client that is replaced', () => {
  test('is closed only once the work on it has ended', async () => {
    const closed = [];
    let opened = 0;
    const clients = new Reconnecting({
      open: () => ++opened,
      close: (client) => closed.push(client),
    });
    let finish = () => {};
    const slow = clients.use(() => new Promise((resolve) => (finish = resolve)));
    await clients.use(async (_, discard) => discard());
    expect([await clients.use(async (client) => client), closed]).toEqual([2, []]);
    finish();
    await slow;
    expect(closed).toEqual([1]);
  });

  test.each([() => new Promise(() => {}), () => Promise.reject(new Error('reset'))])(
    'holds nothing up if closing it hangs or fails',
    async (close) => {
      const skip = skippingTime();
      let opened = 0;
      const clients = new Reconnecting({ open: () => ++opened, close });
      skip(FREEZE_MS);
      expect(await clients.use(async (client) => client)).toBe(2);
    },
  );
});
