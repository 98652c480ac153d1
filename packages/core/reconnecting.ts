/**
 * Lambda drops a frozen function's connections, and a dropped one looks sound until a request is
 * written to it. By then the request's outcome is unknown, and a write cannot be sent again. No
 * timer runs during a freeze, so idleness is judged by the clock, at each use.
 */

/** Longer than the gaps in steady traffic, and shorter than load balancers keep a silent connection. */
export const MAX_IDLE_MS = 30_000;

export interface ClientOptions<Client> {
  /** Makes a client that has not connected yet. The first is made at once, so that a faulty address throws early. */
  open(): Client;
  close(client: Client): unknown;
  /** Whether the client has learnt by itself that its connection is gone. */
  hasEnded?(client: Client): boolean;
  /** A client is replaced at this age, however busy it is. */
  maxAgeMs?: number;
}

interface Opened<Client> {
  client: Client;
  openedAtMs: number;
  usedAtMs: number;
  users: number;
}

/** Holds a client, and replaces it once it has sat idle, has grown old or is said to be broken. */
export class Reconnecting<Client> {
  readonly #options: ClientOptions<Client>;
  #current: Opened<Client> | undefined;

  constructor(options: ClientOptions<Client>) {
    this.#options = options;
    this.#current = this.#open();
  }

  /** Runs `work` once. If that calls `discard`, later work gets a new client. */
  async use<T>(work: (client: Client, discard: () => void) => Promise<T>): Promise<T> {
    const opened = this.#fresh();
    opened.usedAtMs = Date.now();
    opened.users++;
    try {
      return await work(opened.client, () => {
        if (this.#current === opened) this.#current = undefined;
      });
    } finally {
      opened.users--;
      if (this.#current !== opened) this.#closeIfUnused(opened);
    }
  }

  /** Work that is under way ends first, and is not waited for. */
  async close(): Promise<void> {
    const last = this.#current;
    this.#current = undefined;
    if (last?.users === 0) await this.#options.close(last.client);
  }

  #open(): Opened<Client> {
    return { client: this.#options.open(), openedAtMs: Date.now(), usedAtMs: Date.now(), users: 0 };
  }

  #fresh(): Opened<Client> {
    const last = this.#current;
    if (last && this.#isUsable(last)) return last;
    this.#current = this.#open();
    if (last) this.#closeIfUnused(last);
    return this.#current;
  }

  #isUsable({ client, openedAtMs, usedAtMs }: Opened<Client>): boolean {
    const { hasEnded, maxAgeMs = Infinity } = this.#options;
    const nowMs = Date.now();
    return nowMs - usedAtMs <= MAX_IDLE_MS && nowMs - openedAtMs <= maxAgeMs && !hasEnded?.(client);
  }

  #closeIfUnused({ client, users }: Opened<Client>): void {
    // The connection is taken to be dead, so a goodbye that hangs or fails is of no consequence.
    if (users === 0) Promise.resolve(this.#options.close(client)).catch(() => {});
  }
}

/** Whatever reset one connection of a pool has probably reset the others, each of which would fail a request. */
export const wasReset = (error: unknown): boolean =>
  ['ECONNRESET', 'EPIPE'].includes(Object(error).code);
