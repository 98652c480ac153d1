/** Reads Deckard's collections. It needs MongoDB's `read` role and no more. */
import { type Db, MongoClient, MongoServerError, ObjectId } from 'mongodb';
import type { Source, SourceDocument } from './source.ts';

const DEFAULT_DATABASE = 'deckard';
const DEFAULT_CONFIGURATION = 'queue_configuration';

/** The server's default batch is 16 MB, which takes ten times that memory once parsed. */
const BATCH_SIZE = 1000;
const CONNECT_TIMEOUT_MS = 10_000;

export interface DatabaseOptions {
  database?: string;
  collection: string;
  /** The default collection may be missing, since Deckard creates it only for the first setting. */
  configurationCollection?: string;
}

/** Hands `use` the queues' settings and then the messages, and disconnects after it. */
export async function withDatabase(
  uri: string,
  { database, collection, configurationCollection }: DatabaseOptions,
  use: (sources: Source[]) => Promise<void>,
): Promise<void> {
  const client = clientOf(uri);
  try {
    const inUri = /^[^/]*\/\/[^/]*\/[^?]/.test(uri) ? client.options.dbName : undefined;
    const db = client.db(database ?? inUri ?? DEFAULT_DATABASE);
    const [settings, messages] = await Promise.all(
      [configurationCollection ?? DEFAULT_CONFIGURATION, collection].map((name) =>
        sourceOf(db, name, client).catch(throwUnreadable),
      ),
    );
    if (!messages || (configurationCollection && !settings)) {
      throw new Error(
        `the database ${db.databaseName} has no collection ${messages ? configurationCollection : collection}; --help has the options for other names`,
      );
    }
    await use(settings ? [settings, messages] : [messages]);
  } finally {
    await client.close();
  }
}

function clientOf(uri: string): MongoClient {
  try {
    return new MongoClient(uri, { serverSelectionTimeoutMS: CONNECT_TIMEOUT_MS });
  } catch {
    // The driver's message can quote the password.
    throw new Error('the MongoDB URI is not valid; a password in it must be percent-encoded');
  }
}

async function sourceOf(db: Db, name: string, client: MongoClient): Promise<Source | undefined> {
  const [listed] = await db.listCollections({ name }, { nameOnly: false }).toArray();
  if (!listed) return undefined;
  const collection = db.collection(name);

  async function* documents(): AsyncGenerator<SourceDocument> {
    try {
      for await (const document of collection.find().sort({ _id: 1 }).batchSize(BATCH_SIZE)) {
        const id: unknown = document._id;
        yield { where: `${name} _id ${id}`, place: placeOf(id), document };
      }
    } catch (error) {
      throwUnreadable(error);
    }
  }
  return {
    // Services that imitate MongoDB may give a collection no uuid.
    identity: `${listed.info?.uuid ?? client.options.srvHost ?? client.options.hosts} ${collection.namespace}`,
    size: await collection.estimatedDocumentCount(),
    documents,
  };
}

/** In MongoDB's order, which has strings before ObjectIds. */
function placeOf(id: unknown): string | undefined {
  if (typeof id === 'string') return `1 ${id}`;
  return id instanceof ObjectId ? `2 ${id}` : undefined;
}

function throwUnreadable(error: unknown): never {
  // The server's messages can quote documents.
  const cause = error instanceof MongoServerError ? error.codeName : (error as Error).message;
  throw new Error(`the source could not be read: ${cause}`);
}
