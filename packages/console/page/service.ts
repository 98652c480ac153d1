import { Deckard, type ReplyOf } from '#client';

export type QueueRow = ReplyOf<'list-queues'>['queues'][number];
export type Configuration = ReplyOf<'get-queue'>['configuration'];
export type LogStats = ReplyOf<'dlq/stats'>;
export type Scope = { queue: string } | { queuePrefix: string };

/** Whatever served this page. One retry, so that an outage is soon on the screen. */
export const deckard = new Deckard({ url: new URL('.', location.href).href, retries: 1, fetch });

/** The queue's own address, which behind `deckard console` is not the page's. */
export async function targetUrl(): Promise<string> {
  return (await (await fetch('target')).text()) || deckard.url;
}

/** Stops at `limit`, where there may be more. */
export async function gather<Item>(items: AsyncIterable<Item>, limit: number): Promise<Item[]> {
  const all: Item[] = [];
  for await (const item of items) if (all.push(item) === limit) break;
  return all;
}
