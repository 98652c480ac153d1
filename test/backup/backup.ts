/** A service with a client on it, and what a backup must carry. */
import { Readable } from 'node:stream';
import { Deckard } from '#client';
import { withLog } from '../support/dead-letters.ts';
import { AWKWARD_TEXT } from '../support/records.ts';
import type { Service } from '../support/service.ts';

export const HOUR_MS = 3_600_000;

export const exportOf = (deckard: Deckard, request = {}) =>
  Readable.from(deckard.export(request)).toArray();

/** `network.after` runs between the service's answer and the client's hearing of it. */
export async function withClient(service: Service) {
  const network = { after: async (_name: string) => {} };
  async function fetch(url: string, { body }) {
    const { pathname } = new URL(url);
    const result = await service.send(pathname, body);
    await network.after(pathname.slice('/v1/'.length));
    return new Response(result.body, { status: result.status });
  }
  const deckard = new Deckard({ url: 'http://127.0.0.1/', fetch, retries: 0 });
  const exported = (request = {}) => exportOf(deckard, request);
  return { ...(await withLog(service)), network, deckard, exported };
}

export type Deployment = Awaited<ReturnType<typeof withClient>>;

export async function fillWithEverything(deployment: Deployment) {
  const { add, pullOne, ack, nack, call, kill, configure, dlq, openReader, advance } = deployment;
  await configure({ remember_ms: 24 * HOUR_MS, max_attempts: 3, dlq_segment_entries: 2 });
  await kill(6, { payload: { a_b: [1] } }, { reason: 'HTTP 503', breakpoint: 'page 2' });
  await (await openReader('slow')).commit(3, { close: true });
  await (await openReader('cleaner', { clean_consumed: true })).commit(5, { close: true });
  await dlq('delete', { positions: [4] });

  async function settled(id: string, settle, verdict, fields = {}) {
    advance(1000);
    await add({ id, ...fields });
    await settle(await pullOne(), verdict);
  }
  await settled('finished', ack, { remove_message: true });
  await settled('acked', ack, { lock_ms: HOUR_MS, breakpoint: AWKWARD_TEXT });
  await settled('retried', nack, { lock_ms: HOUR_MS, reason: 'HTTP 500' });
  await settled('parked', nack, { park: true, reason: 'HTTP 401' });
  const schedule = { cron: '0 2 * * *', time_zone: 'Europe/Paris', jitter_ms: 60_000 };
  await settled('daily', ack, {}, { schedule, run_at_ms: 1 });
  await add(
    { id: 'hourly', schedule: { every_ms: HOUR_MS } },
    { id: 'large', string_payload: 'x'.repeat(200_000), score: 0.1 },
    { id: 'mortal', ttl_minutes: 600, metadata: { camelCase: 'a' }, description: AWKWARD_TEXT },
    { queue: 'q::paused', id: 'a', payload: { snake_case: { camelCase: null } } },
    { queue: 'other', id: 'a' },
  );
  await call('edit-queue', { queue: 'q::paused', configuration: { paused: true } });

  await call('edit-queue', { queue_prefix: 'full', configuration: { dlq_max_bytes: 1 } });
  await kill(1, { queue: 'full' }, { reason: 'no room' });
}

/** All that the API shows of it. */
export async function listingsOf({ call, entries, stats }: Deployment) {
  const { queues } = await call('list-queues');
  const { entries: count, bytes, last_position, readers } = await stats();
  const ofEachQueue = (name: string) =>
    Promise.all(queues.map(({ queue }) => call(name, { queue })));
  return {
    queues: queues.map(({ last_pull_at_ms: _, ...row }) => row),
    messages: await ofEachQueue('list-messages'),
    settings: [await call('get-queue', { queue_prefix: 'q' }), ...(await ofEachQueue('get-queue'))],
    log: { count, bytes, last_position, entries: await entries() },
    readers: readers.map(({ last_seen_at_ms: _, ...reader }) => reader),
  };
}
