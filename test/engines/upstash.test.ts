/** What only Upstash does. The server here gives the replies that its documentation shows. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { Redis } from '@upstash/redis';
import { expect, onTestFinished, test } from 'vitest';
import { upstashTransport } from '#cache/redis/upstash';
import { closing } from '../support/engines.ts';

async function answering(status: number, body: string) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const { method, url, headers } = request;
    const { authorization, 'content-type': type, 'upstash-sync-token': syncToken } = headers;
    requests.push({
      method,
      url,
      authorization,
      type,
      syncToken: syncToken || null,
      body: await json(request),
    });
    response.writeHead(status, { 'upstash-sync-token': 'synced' }).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const address = { url: `http://127.0.0.1:${server.address().port}`, token: 'token' };
  return { requests, address, transport: closing(upstashTransport(address)) };
}

test("requests are those of Upstash's own client, and hand the sync token back", async () => {
  const { requests, address, transport } = await answering(200, '{"result": ["123", "é"]}');
  const theirs = new Redis({ ...address, enableAutoPipelining: false });
  await theirs.evalsha('sha', ['k'], ['é']);
  await theirs.eval('source', ['k'], ['1']);
  expect(await transport.send('EVALSHA', 'sha', ['k'], ['é'])).toEqual(['123', 'é']);
  await transport.send('EVAL', 'source', ['k'], ['1']);
  expect(requests.slice(2)).toEqual(requests.slice(0, 2));
  expect(requests[3].syncToken).toBe('synced');
});

test.each([
  ['{"error": "ERR DB capacity quota exceeded"}', /quota exceeded.*is full.*larger Upstash plan/],
  ['{"error": "ERR max requests limit exceeded."}', /used up.*paid Upstash plan/],
  ['<html>secret', /^the reply is not JSON$/],
])('the reply %s becomes an error that says what is wrong', async (body, message) => {
  const { transport, requests } = await answering(400, body);
  await expect(transport.send('EVAL', 'source', [], [])).rejects.toThrow(message);
  expect(requests).toHaveLength(1);
});
