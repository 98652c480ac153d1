/** Speaks just enough of Elasticsearch's bulk API to answer as a test says. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';

export async function startElasticStandIn() {
  const stored = new Map();
  const it = {
    stored,
    requests: [],
    isDown: false,
    statusFor: (_entry): number | undefined => undefined,
  };
  const server = createServer(async (request, response) => {
    const body = await text(request);
    it.requests.push(request);
    const reply = (status: number, json: object) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(json));
    if (it.isDown) return reply(503, {});
    if (!request.url.includes('_bulk')) return reply(200, { acknowledged: true });
    const entries = body
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line))
      .filter(({ create }) => !create);
    const items = entries.map((entry) => {
      const status = it.statusFor(entry) ?? (stored.has(entry.entry_id) ? 409 : 201);
      if (status === 201) stored.set(entry.entry_id, entry);
      return {
        create: {
          status,
          error: status === 201 ? undefined : { type: `fault_${status}`, reason: entry.id },
        },
      };
    });
    reply(200, { errors: true, items });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return Object.assign(it, {
    uri: `http://127.0.0.1:${server.address().port}`,
    remove: async () => server.close().closeAllConnections(),
  });
}
