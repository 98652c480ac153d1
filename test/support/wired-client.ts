/** The client over the service's handler, with no network, both on vitest's fake clock. */
import { afterEach, beforeEach, expect, vi } from 'vitest';
import { Deckard } from '#client';
import { withLog } from './dead-letters.ts';
import { CACHE, STORAGE } from './engines.ts';
import { openService } from './service.ts';

export function useFakeClock() {
  beforeEach(() => void vi.useFakeTimers());
  afterEach(() => {
    const left = vi.getTimerCount();
    vi.useRealTimers();
    expect(left, 'timers left running').toBe(0);
  });
}

export const wait = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));
export const pass = (ms: number) => vi.advanceTimersByTimeAsync(ms);
export const outage = () => new Response('<html>Bad Gateway</html>', { status: 502 });

/** `network.answer` may stand in for the service, or wrap it. `sent` has what reached the service. */
export async function wiredClient(configuration = {}, cacheOptions = {}) {
  // The service keeps true time when a test sets the client's wall clock.
  const originMs = Date.now() - performance.now();
  const now = () => Math.round(originMs + performance.now());
  const service = await withLog(
    await openService({ open: () => CACHE.memory.open(now, cacheOptions) }, STORAGE.memory),
    configuration,
  );
  service.context.now = now;
  const requests = [];
  const network = { answer: (_name: string, _proceed, _request) => undefined };
  function fetch(url: string, { body, method, signal }) {
    const { pathname } = new URL(url);
    const name = pathname.slice('/v1/'.length);
    const { api_version: _, ...request } = JSON.parse(body ?? '{}');
    const proceed = async () => {
      requests.push({ name, ...request });
      const result = await service.send(pathname, body, method);
      return new Response(result.body, { status: result.status });
    };
    const aborted = new Promise((_, reject) => signal.addEventListener('abort', reject));
    return Promise.race([network.answer(name, proceed, request) ?? proceed(), aborted]);
  }
  return {
    ...service,
    network,
    fetch,
    deckard: new Deckard({ url: 'http://127.0.0.1/', fetch }),
    sent: (name: string) => requests.filter((request) => request.name === name),
  };
}
