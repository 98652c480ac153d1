/** A polite crawler. Each site is a queue, and each page a message that comes round every hour. */
import type { Deckard } from '#client';
import { GAP_MS } from './web.ts';

export class Crawler {
  readonly #deckard: Deckard;
  readonly #queuePrefix: string;
  readonly #webUrl: string;

  constructor(deckard: Deckard, queuePrefix: string, webUrl: string) {
    this.#deckard = deckard;
    this.#queuePrefix = queuePrefix;
    this.#webUrl = webUrl;
  }

  async configure(): Promise<void> {
    await this.#deckard.call('edit-queue', {
      queuePrefix: this.#queuePrefix,
      configuration: {
        rateLimit: 1,
        maxInFlight: 1,
        intervalMs: 3_600_000,
        backoffMs: 1000,
        maxAttempts: 5,
      },
    });
  }

  /** Adding a page that is already queued leaves its score, lock and lease alone. */
  async discover(pages: { host: string; path: string }[]): Promise<void> {
    const messages = pages.map(({ host, path }) => ({
      queue: `${this.#queuePrefix}::${host}`,
      id: path,
      ttlMinutes: 10,
    }));
    if (messages.length > 0) await this.#deckard.call('add', { messages });
  }

  async work(isDone: () => boolean): Promise<void> {
    while (!isDone()) {
      const pull = { queuePrefix: this.#queuePrefix, amount: 100, waitMs: 1000 };
      const { messages } = await this.#deckard.call('pull', pull);
      await Promise.all(messages.map((message) => this.#visit(message)));
    }
  }

  async #visit({
    queue,
    id,
    receipt,
  }: {
    queue: string;
    id: string;
    receipt: string | null;
  }): Promise<void> {
    const host = queue.slice(`${this.#queuePrefix}::`.length);
    const response = await fetch(`${this.#webUrl}/${host}${id}`);
    // The rate limit spaces deliveries. This spaces requests too, however slow a worker is to send one.
    const lockQueueMs = 1000 * Number(response.headers.get('retry-after')) || GAP_MS;
    const delivery = { queue, id, receipt: receipt ?? undefined, lockQueueMs };
    if (!response.ok) {
      await this.#deckard.call('nack', { ...delivery, reason: `HTTP ${response.status}` });
      return;
    }
    const { links } = (await response.json()) as { links: string[] };
    await this.discover(links.map((path) => ({ host, path })));
    await this.#deckard.call('ack', delivery);
  }
}
