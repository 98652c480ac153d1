/** A make-believe partner on loopback. It answers 429 to a call that would be the 21st within a second. */
import { once } from 'node:events';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';

export const CALLS_PER_SECOND = 20;
const PAGE_SIZE = 2;

export interface Call {
  customer: string;
  atMs: number;
  status: number;
}

export interface Partner {
  url: string;
  calls: Call[];
  /** By customer. */
  orders: Map<string, string[]>;
  /** By customer: the status that its calls get, in place of an answer. */
  refusals: Map<string, number>;
  stop(): void;
}

export async function startPartner(now = Date.now): Promise<Partner> {
  const calls: Call[] = [];
  const [orders, refusals] = [new Map<string, string[]>(), new Map<string, number>()];

  function answer(query: URLSearchParams, response: ServerResponse): void {
    const customer = query.get('customer') ?? '';
    const isOverQuota = now() - (calls.at(-CALLS_PER_SECOND)?.atMs ?? -Infinity) < 1000;
    const status = isOverQuota ? 429 : (refusals.get(customer) ?? 200);
    calls.push({ customer, atMs: now(), status });
    const all = orders.get(customer) ?? [];
    const first = Number(query.get('after'));
    const end = Math.min(first + PAGE_SIZE, all.length);
    const page = { orders: all.slice(first, end), cursor: String(end), hasMore: end < all.length };
    response
      .writeHead(status, { 'retry-after': '2' })
      .end(JSON.stringify(status === 200 ? page : {}));
  }

  const server = createServer(({ url = '' }, response) =>
    answer(new URL(url, 'http://partner').searchParams, response),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    calls,
    orders,
    refusals,
    stop: () => server.close().closeAllConnections(),
  };
}
