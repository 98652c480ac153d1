import {
  type Collection,
  type DbOptions,
  MongoClient,
  MongoServerError,
  ReadConcern,
} from 'mongodb';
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

/** What no failover takes back is all that is reported or read. */
const REPLICATED: DbOptions = {
  writeConcern: { w: 'majority', journal: true },
  readConcern: new ReadConcern('majority'),
  readPreference: 'primary',
};

/** Asked for a journaled majority, a standalone 8.0 acknowledges writes that a crash then loses. */
const STANDALONE: DbOptions = { writeConcern: { w: 1, journal: true } };

export class Connection {
  readonly #client: MongoClient;
  readonly #database: string;
  readonly #timeoutMs: number;
  #collections: Promise<Collections> | undefined;

  constructor({ uri, database, timeoutMs = STORAGE_TIMEOUT_MS }: MongoOptions) {
    this.#database = database;
    this.#timeoutMs = timeoutMs;
    this.#client = new MongoClient(uri, {
      socketTimeoutMS: timeoutMs,
      waitQueueTimeoutMS: timeoutMs,
      serverSelectionTimeoutMS: timeoutMs,
      connectTimeoutMS: timeoutMs,
      retryWrites: false,
    });
  }

  async run<T>(operation: (collections: Collections) => Promise<T>): Promise<T> {
    try {
      // The driver reconnects by itself, but only once its first connection has succeeded.
      this.#collections ??= this.#connect().catch((error: unknown) => {
        this.#collections = undefined;
        throw error;
      });
      // The driver's timeouts each bound one stage, and would add up.
      return await pTimeout(this.#collections.then(operation), { milliseconds: this.#timeoutMs });
    } catch (error) {
      throw engineDown('storage', detailOf(error as Error));
    }
  }

  close(): Promise<void> {
    return this.#client.close();
  }

  async #connect(): Promise<Collections> {
    await this.#client.connect();
    const { setName, msg } = await this.#client.db(this.#database).command({ hello: 1 });
    const isReplicated = setName !== undefined || msg === 'isdbgrid';
    // Set on the database, so that no option in the URI can weaken them.
    const db = this.#client.db(this.#database, isReplicated ? REPLICATED : STANDALONE);
    // Not `queue` and `queue_configuration`: the original Deckard may share the database.
    return {
      messages: db.collection('deckard_messages'),
      settings: db.collection('deckard_settings'),
    };
  }
}

/** The server's messages can quote documents; the driver's do not. */
function detailOf(error: Error): string {
  return error instanceof MongoServerError
    ? `${error.name}: ${error.codeName ?? error.code ?? 'no reply'}`
    : `${error.name}: ${error.message}`;
}
