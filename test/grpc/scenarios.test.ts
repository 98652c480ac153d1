/** What was recorded from Deckard, over its own protocol. */
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { startServer } from '#server';
import { startLocalServer } from '../support/local-server.ts';
import { Process } from '../support/processes.ts';
import { replay, SCENARIOS } from '../support/scenarios.ts';
import { onEachStack, openService } from '../support/service.ts';
import { connect, openFront, postingOver } from './client.ts';

onEachStack((open) => {
  test.each(SCENARIOS)('directly: $name', async (scenario) => {
    const front = await openFront(open);
    await replay(scenario, { ...front, post: postingOver(front.rpc) });
  });
});

describe('through the built sidecar, which holds the token', () => {
  let [service, server, sidecar, address] = [];
  const sidecarWith = (token: string) =>
    new Process([process.execPath, 'dist/cli/index.mjs', 'grpc', '--port', '0'], /gRPC on (\S+)/, {
      DECKARD_URL: server.url,
      DECKARD_TOKEN: token,
    });

  beforeAll(async () => {
    service = await openService();
    const settings = { host: '127.0.0.1', port: 0, authToken: 'secret', taskDelaysMs: {} };
    server = await startServer(service.context, settings);
    sidecar = sidecarWith('secret');
    [, address] = await sidecar.start();
  });
  afterAll(async () => {
    const code = await sidecar.stop('SIGTERM');
    await server.stop();
    expect(code).toBe(0);
  });

  test.each(SCENARIOS)('$name', async (scenario) => {
    const { rpc } = connect(address);
    expect(await rpc('Flush')).toEqual({ success: true });
    await replay(scenario, { ...service, post: postingOver(rpc) });
  });

  test('with a wrong token it does not start', async () => {
    await expect(sidecarWith('wrong').start()).rejects.toThrow(/code 1.*token is not valid/s);
  });
});

test('the local server serves gRPC only if asked, and stops cleanly', async ({
  onTestFinished,
}) => {
  const servers = await Promise.all([
    startLocalServer({ DECKARD_GRPC_PORT: '0' }),
    startLocalServer({ DECKARD_GRPC_PORT: '0', DECKARD_GRPC_ENABLED: 'true' }),
  ]);
  for (const { remove } of servers) onTestFinished(remove);
  const [without, server] = servers;
  expect(without.process.output).not.toContain('gRPC');
  const { rpc } = connect(/gRPC on ([^"]+)/.exec(server.process.output)[1]);
  await rpc('Add', { messages: [{ queue: 'q', id: 'a' }] });
  expect(await server.call('count')).toEqual({ count: 1 });
  expect(await server.process.stop('SIGTERM')).toBe(0);
});
