import { type Collection, MongoClient, MongoServerError } from 'mongodb';
import pTimeout from 'p-timeout';
import { engineDown } from '#core';
import { type Row, STORAGE_TIMEOUT_MS } from '../rows.ts';

export interface MongoOptions {
  uri: string;
  database: string;
  timeoutMs?: number;
}

export type Document = Row & { _id: string };

export interface Collections {
  messages: Collection<Document>;
  settings: Collection<Document>;
}

export class Connection {
  readonly #client: MongoClient;
  readonly #collections: Collections;
  readonly #timeoutMs: number;
  #connected: Promise<unknown> | undefined;

  constructor({ uri, database, timeoutMs = STORAGE_TIMEOUT_MS }: MongoOptions) {
    this.#timeoutMs = timeoutMs;
    this.#client = new MongoClient(uri, {
      socketTimeoutMS: timeoutMs,
      waitQueueTimeoutMS: timeoutMs,
      serverSelectionTimeoutMS: timeoutMs,
      connectTimeoutMS: timeoutMs,
      retryWrites: false,
    });
    // Set on the database, so that no option in the URI can weaken them.
    const db = this.#client.db(database, {
      writeConcern: { w: 'majority', journal: true },
      readPreference: 'primary',
    });
    // Not `queue` and `queue_configuration`: the original Deckard may share the database.
    this.#collections = {
      messages: db.collection('deckard_messages'),
      settings: db.collection('deckard_settings'),
    };
  }

  async run<T>(operation: (collections: Collections) => Promise<T>): Promise<T> {
    try {
      // The driver reconnects by itself, but only once its first connection has succeeded.
      this.#connected ??= this.#client.connect().catch((error: unknown) => {
        this.#connected = undefined;
        throw error;
      });
      // The driver's timeouts each bound one stage, and would add up.
      const result = this.#connected.then(() => operation(this.#collections));
      return await pTimeout(result, { milliseconds: this.#timeoutMs });
    } catch (error) {
      throw engineDown('storage', detailOf(error as Error));
    }
  }

  close(): Promise<void> {
    return this.#client.close();
  }
}

/** The server's messages can quote documents; the driver's do not. */
function detailOf(error: Error): string {
  return error instanceof MongoServerError
    ? `${error.name}: ${error.codeName ?? error.code ?? 'no reply'}`
    : `${error.name}: ${error.message}`;
}
