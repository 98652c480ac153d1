import { LIMITS } from '#contract/limits';

/** Leaves room for what surrounds the items. */
const MAX_BYTES = LIMITS.bodyBytes - 1024;

export const BATCH_ITEMS = LIMITS.batchItems;

/** Fills one request at a time. */
class Batcher<Item> {
  #items: Item[] = [];
  #bytes = 0;

  /** Returns the batch so far, if this item has to start another. */
  push(item: Item, sent: unknown = item): Item[] | undefined {
    const bytes = Buffer.byteLength(JSON.stringify(sent)) + 1;
    const isFull = this.#items.length === BATCH_ITEMS || this.#bytes + bytes > MAX_BYTES;
    const full = isFull ? this.take() : undefined;
    this.#items.push(item);
    this.#bytes += bytes;
    return full;
  }

  take(): Item[] | undefined {
    const items = this.#items;
    [this.#items, this.#bytes] = [[], 0];
    return items.length > 0 ? items : undefined;
  }
}

export function batchesOf<Item>(
  items: Item[],
  sentAs: (item: Item) => unknown = (item) => item,
): Item[][] {
  const batcher = new Batcher<Item>();
  const batches = [...items.map((item) => batcher.push(item, sentAs(item))), batcher.take()];
  return batches.filter((batch) => batch !== undefined);
}

/** Sends one batch at a time, so that the order holds, and fills the next batch meanwhile. */
export async function sendInBatches<Item>(
  items: Iterable<Item> | AsyncIterable<Item>,
  send: (batch: Item[]) => Promise<void>,
): Promise<void> {
  const batcher = new Batcher<Item>();
  let sending: Promise<void> | undefined;
  try {
    for await (const item of items) {
      const full = batcher.push(item);
      if (!full) continue;
      await sending;
      sending = send(full);
      // The send may fail before it is awaited, which must not count as an unhandled rejection.
      sending.catch(() => {});
    }
  } finally {
    // Even if the source throws, every item that it gave before is sent.
    await sending;
    const rest = batcher.take();
    if (rest) await send(rest);
  }
}
