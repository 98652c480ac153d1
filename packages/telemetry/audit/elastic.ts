/** The audit store: Elasticsearch 8 or 9, or OpenSearch. */
import { setTimeout as sleep } from 'node:timers/promises';
import { Client, errors, Transport } from '@elastic/elasticsearch';
import { type AuditEntry, type AuditStore, chunks, Reconnecting, type Refusal, zip } from '#core';
import { AUDIT_FIELDS } from './index-template.ts';

const REQUEST_TIMEOUT_MS = 5000;
const BULK_ENTRIES = 1000;
const BUSY_PAUSES_MS = [200, 800, 2000];

/** After a failure, entries go straight to their log for this long, rather than each wait for a timeout. */
const OUTAGE_MS = 2000;

const BAD_REQUEST = 400;
const FORBIDDEN = 403;
const CONFLICT = 409;
const BUSY = 429;

export interface ElasticOptions {
  address: string;
  index: string;
  user?: string;
  password?: string;
}

/** The 9.x client's media types and product check would shut out 8.x and OpenSearch. */
class PlainTransport extends Transport {
  constructor(options: ConstructorParameters<typeof Transport>[0]) {
    super({ ...options, productCheck: undefined, vendoredHeaders: undefined });
  }
}

interface Answer {
  status: number;
  /** The error's type. Its text may quote the entry. */
  reason: string;
}

export class ElasticStore implements AuditStore {
  readonly #clients: Reconnecting<Client>;
  readonly #index: string;
  #hasTemplate = false;
  #outage: { answer: Answer; untilMs: number } | undefined;

  constructor({ address, index, user, password = '' }: ElasticOptions) {
    this.#index = index;
    const open = (): Client =>
      new Client({
        node: address,
        auth: user ? { username: user, password } : undefined,
        Transport: PlainTransport,
        maxRetries: 0,
        requestTimeout: REQUEST_TIMEOUT_MS,
      });
    this.#clients = new Reconnecting({ open, close: (client) => client.close() });
  }

  async send(entries: AuditEntry[]): Promise<(Refusal | null)[]> {
    const answers = new Map<AuditEntry, Answer>();
    for (let waiting of chunks(entries, BULK_ENTRIES)) {
      for (const pauseMs of [0, ...BUSY_PAUSES_MS]) {
        if (pauseMs > 0) await sleep(pauseMs);
        for (const [entry, answer] of zip(waiting, await this.#create(waiting)))
          answers.set(entry, answer);
        waiting = waiting.filter((entry) => answers.get(entry)?.status === BUSY);
        if (waiting.length === 0) break;
      }
    }
    return entries.map((entry) => {
      const { status, reason } = answers.get(entry) as Answer;
      const isStored = (status >= 200 && status < 300) || status === CONFLICT;
      return isStored ? null : { isFinal: status === BAD_REQUEST, reason };
    });
  }

  close(): Promise<void> {
    return this.#clients.close();
  }

  /** A bulk request answers 200 whatever became of its items. */
  async #create(entries: AuditEntry[]): Promise<Answer[]> {
    const outage = this.#outage;
    if (outage && outage.untilMs > Date.now()) return entries.map(() => outage.answer);
    try {
      await this.#clients.use((client) => this.#putTemplate(client));
      const operations = entries.flatMap((entry) => [{ create: { _id: entry.entry_id } }, entry]);
      const { items } = await this.#clients.use((client) =>
        client.bulk({ index: this.#index, operations }),
      );
      return zip(entries, items).map(([, { create }]) => ({
        status: create?.status ?? 0,
        reason: create?.error?.type ?? `HTTP ${create?.status}`,
      }));
    } catch (error) {
      const status = statusOf(error);
      // A whole request that fails says nothing against any one entry.
      const answer = {
        status: status === BUSY ? BUSY : 0,
        reason: status ? `HTTP ${status}` : (error as Error).name,
      };
      if (status !== BUSY) this.#outage = { answer, untilMs: Date.now() + OUTAGE_MS };
      return entries.map(() => answer);
    }
  }

  /** Leaves one of that name alone, and does without if it may not write one. */
  async #putTemplate(client: Client): Promise<void> {
    if (this.#hasTemplate) return;
    await client.indices
      .putIndexTemplate({
        name: this.#index,
        create: true,
        index_patterns: [this.#index],
        template: { mappings: { dynamic: false, properties: AUDIT_FIELDS } },
      })
      .catch((error: unknown) => {
        if (![BAD_REQUEST, FORBIDDEN].includes(statusOf(error))) throw error;
      });
    this.#hasTemplate = true;
  }
}

const statusOf = (error: unknown): number =>
  error instanceof errors.ResponseError ? (error.statusCode ?? 0) : 0;
