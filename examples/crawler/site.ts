/** A tiny site to crawl. Each page gains items at its own pace, and lists those after `?after=`. */
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

export interface Page {
  items: number[];
  links: string[];
}

const PAGES: Record<string, { msPerItem: number; links: string[] }> = {
  '/': { msPerItem: Infinity, links: ['/news', '/blog'] },
  '/news': { msPerItem: 100, links: ['/'] },
  '/blog': { msPerItem: 1000, links: ['/', '/archive'] },
  '/archive': { msPerItem: Infinity, links: ['/deleted'] },
};

export async function startSite(): Promise<{ url: string; stop(): void }> {
  const startMs = Date.now();
  const server = createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? '/', 'http://site');
    const page = PAGES[pathname];
    if (!page) return void response.writeHead(404).end();
    const latest = 1 + Math.floor((Date.now() - startMs) / page.msPerItem);
    const after = Number(searchParams.get('after'));
    const items = Array.from({ length: latest - after }, (_, index) => after + index + 1);
    response.end(JSON.stringify({ items, links: page.links } satisfies Page));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    stop: () => server.close().closeAllConnections(),
  };
}
