/** A make-believe web on loopback, which notes how politely each of its sites is treated. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

export const GAP_MS = 1000;
export const RETRY_AFTER_MS = 3000;
const PAGES = ['/', '/about', '/news'];

/** Answers its first request with a 429. */
export const TOUCHY_SITE = 'site0.test';

export interface Web {
  /** Takes `/<host><path>`. */
  url: string;
  /** By host: when each request came. */
  visits: Map<string, number[]>;
  /** By URL: how often it was served. */
  served: Map<string, number>;
  stop(): void;
}

/** Each page links to its site's others, to the first site, and to a URL that is far too long. */
const linksOf = (host: string): object[] => [
  ...PAGES.map((path) => ({ host, path })),
  { host: TOUCHY_SITE, path: '/' },
  { host, path: `/search?q=${'x'.repeat(3000)}` },
];

export async function startWeb(): Promise<Web> {
  const visits = new Map<string, number[]>();
  const served = new Map<string, number>();
  const server = createServer((request, response) => {
    const [, host = '', path] = /^\/([^/]+)(.*)/.exec(request.url ?? '') ?? [];
    const times = [...(visits.get(host) ?? []), Date.now()];
    visits.set(host, times);
    if (host === TOUCHY_SITE && times.length === 1) {
      response.writeHead(429, { 'retry-after': String(RETRY_AFTER_MS / 1000) }).end();
    } else {
      served.set(host + path, (served.get(host + path) ?? 0) + 1);
      response.end(JSON.stringify({ links: linksOf(host) }));
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    visits,
    served,
    stop: () => server.close().closeAllConnections(),
  };
}
