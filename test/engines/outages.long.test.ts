/** Each real client, behind a proxy that takes its server away. */
import { expect, test } from 'vitest';
import { redisCache } from '#cache/redis/cache';
import { tcpTransport } from '#cache/redis/tcp';
import { upstashTransport } from '#cache/redis/upstash';
import {
  CACHE,
  closing,
  onEach,
  openDynamo,
  openMongo,
  removing,
  STORAGE,
  servers,
  uniqueName,
} from '../support/engines.ts';
import { startProxy } from '../support/proxy.ts';
import { redisCommand, startCluster } from '../support/servers.ts';
import { openService } from '../support/service.ts';
import { startUpstashBridge } from '../support/upstash-bridge.ts';

const redisOver = (transport, now) =>
  closing(redisCache(transport, { keyPrefix: uniqueName(), shardCount: 1, now }));

// These keep the real timeouts.
const CLIENTS = {
  redis: {
    engine: 'cache',
    target: () => servers.redis,
    open: (uri, now) => redisOver(tcpTransport({ uri, cluster: false }), now),
  },
  cluster: {
    engine: 'cache',
    target: async () => removing(await startCluster(1)).uri,
    // The client goes wherever the node says it is.
    prepare: (target, uri) =>
      redisCommand(
        target,
        'CONFIG',
        'SET',
        'cluster-announce-ip',
        '127.0.0.1',
        'cluster-announce-port',
        new URL(uri).port,
      ),
    open: (uri, now) => redisOver(tcpTransport({ uri, cluster: true }), now),
  },
  upstash: {
    engine: 'cache',
    target: async () => removing(await startUpstashBridge(servers.redis)).url,
    open: (url, now) => redisOver(upstashTransport({ url, token: 'bridge-token' }), now),
  },
  dynalite: {
    engine: 'storage',
    target: () => servers.dynalite,
    open: (uri) => openDynamo(uri, { timeoutMs: undefined }),
  },
  mongodb: {
    engine: 'storage',
    target: () => servers.mongodb,
    open: (uri) =>
      openMongo(`${uri}/?directConnection=true&retryWrites=true`, { timeoutMs: undefined }),
  },
};

const behindProxies = Object.entries(CLIENTS).map(([name, { engine, target, prepare, open }]) => ({
  name,
  isAvailable: { ...CACHE, ...STORAGE }[name].isAvailable,
  async open() {
    const server = await target();
    const proxy = removing(await startProxy(server));
    await prepare?.(server, proxy.uri);
    const proxied = { open: (now) => open(proxy.uri, now) };
    const service = await openService(
      ...(engine === 'cache' ? [proxied] : [CACHE.memory, proxied]),
    );
    await service.add({ id: 'a', string_payload: 'secret', breakpoint: 'secret' }, { id: 'b' });
    return {
      ...service,
      proxy,
      engine,
      reopen: async () => (service.context[engine] = await proxied.open(service.now)),
    };
  },
}));

onEach(behindProxies, (open) => {
  test.each(['down', 'hang'])(
    '%s gives 503s that name the engine, then service resumes',
    async (mode) => {
      const { proxy, engine, post, health, logged, pullOne, advance } = await open();
      proxy.set(mode);
      const replies = await Promise.all([
        post('pull', { queue: 'q' }),
        post('add', {
          messages: [{ queue: 'other', id: 'c', string_payload: 'secret', breakpoint: 'secret' }],
        }),
        post('get-by-id', { queue: 'q', id: 'a' }),
        health(),
      ]);
      for (const { status, reply, body } of replies) {
        expect([status, reply.error.message]).toEqual([503, expect.stringContaining(engine)]);
        expect(body).not.toContain('127.0.0.1');
      }
      expect(JSON.stringify(logged)).not.toMatch(/secret|bridge-token/);

      proxy.set('pass');
      await expect.poll(async () => (await health()).status).toBe(200);
      advance(300_000);
      expect(await pullOne()).toMatchObject({ id: 'a' });
    },
  );

  test('a client that starts while its server is down connects once it is up', async () => {
    const { proxy, reopen, health } = await open();
    proxy.set('down');
    await reopen();
    expect((await health()).status).toBe(503);
    proxy.set('pass');
    await expect.poll(async () => (await health()).status).toBe(200);
  });

  test('a write whose reply is lost is not sent again', async () => {
    const { proxy, engine, post, pullOne, call, context, health } = await open();
    // Either write has an effect that would show twice. Its first use loads the script.
    await pullOne({ queue: 'other' });
    const [name, request] =
      engine === 'cache'
        ? ['pull', { queue: 'q' }]
        : ['edit-queue', { queue: 'q', configuration: { max_elements: 5 } }];
    proxy.loseReplyTo(engine === 'cache' ? /evalsha/i : /max_elements/);
    expect((await post(name, request)).status).toBe(503);
    await expect.poll(async () => (await health()).status).toBe(200);
    if (engine === 'cache')
      expect((await call('pull', { queue: 'q', amount: 9 })).messages).toHaveLength(1);
    else
      expect(await context.storage.readSettings([{ level: 'queue', name: 'q' }])).toMatchObject([
        { version: 1 },
      ]);
  });
});
