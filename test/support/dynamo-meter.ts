/** An HTTP proxy that asks dynalite what each request cost, and adds it up. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

const FORWARDED = ['authorization', 'content-type', 'x-amz-date', 'x-amz-target'];

export async function forwardToDynamo(
  target: string,
  request,
  body: string,
): Promise<[number, string]> {
  const headers = FORWARDED.map((name) => [name, request.headers[name]]);
  const reply = await fetch(target, { method: 'POST', headers, body });
  return [reply.status, await reply.text()];
}

export async function startDynamoMeter(target: string) {
  const nothing = { requests: 0, readUnits: 0, writeUnits: 0 };
  let totals = { ...nothing };
  let held = [];
  let awaited = 0;

  const server = createServer({ keepAliveTimeout: 0 }, async (request, response) => {
    const body = JSON.stringify({
      ...JSON.parse(await text(request)),
      ReturnConsumedCapacity: 'TOTAL',
    });
    await new Promise((proceed) => {
      if (held.push(proceed) < awaited) return;
      for (const release of held) release();
      [held, awaited] = [[], 0];
    });
    const [status, answer] = await forwardToDynamo(target, request, body);
    const isRead = /Get|Scan|Query/.test(request.headers['x-amz-target']);
    totals.requests++;
    for (const { CapacityUnits } of [JSON.parse(answer).ConsumedCapacity ?? []].flat()) {
      totals[isRead ? 'readUnits' : 'writeUnits'] += CapacityUnits;
    }
    response.writeHead(status, { 'content-type': 'application/x-amz-json-1.0' }).end(answer);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    uri: `http://127.0.0.1:${server.address().port}`,
    read: () => totals,
    reset() {
      totals = { ...nothing };
    },
    /** Answers nothing until this many requests are waiting. */
    holdUntil(count: number) {
      awaited = count;
    },
    remove: async () => server.close().closeAllConnections(),
  };
}
