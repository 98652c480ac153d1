import {
  type AnyBulkWriteOperation,
  type BulkWriteResult,
  type Collection,
  type Filter,
  MongoBulkWriteError,
} from 'mongodb';
import {
  type Addition,
  CONTENT_FIELDS,
  type Content,
  type Found,
  keyText,
  type MessageKey,
  type MessageRecord,
  orThrow,
  type PutResult,
  type QueueSettings,
  type ScanPage,
  type ScanRequest,
  type Settings,
  type Storage,
  type StoredMessage,
  stampsOf,
  UnreadableRecord,
  zip,
} from '#core';
import {
  additionColumns,
  contentBytes,
  createdRecord,
  creationColumns,
  estimateReadUnits,
  FORMAT_VERSION,
  NEVER,
  settingsColumns,
  sortFindings,
  stateColumns,
  toRecord,
  toSettings,
  unreadable,
} from '../rows.ts';
import { Connection, type Document, type MongoOptions } from './connection.ts';

const DUPLICATE_KEY = 11000;

const ROW_FIELDS = 'v queue id generation revision added_at expires_at state'.split(' ');

/** Has the server measure the content instead of sending it. */
const WITHOUT_CONTENT = {
  ...Object.fromEntries(ROW_FIELDS.map((field) => [field, 1])),
  content_bytes: {
    $sum: CONTENT_FIELDS.map((field) => ({
      $cond: [{ $eq: [{ $type: `$${field}` }, 'string'] }, { $strLenBytes: `$${field}` }, 0],
    })),
  },
};

/** Every query goes by `_id`, so there is no other index to create or to slow a write. */
export class MongoStorage implements Storage {
  readonly #connection: Connection;

  constructor(options: MongoOptions) {
    this.#connection = new Connection(options);
  }

  /** Inserts first, which is several times faster than an upsert. */
  async put(additions: Addition[]): Promise<PutResult[]> {
    const inserts = await this.#write(additions.map(insertOf));
    const existing = additions.filter((_, index) => inserts.duplicates.has(index));
    const upserts = await this.#write(existing.map(upsertOf));

    const results = new Map<Addition, PutResult>();
    const updated: Addition[] = [];
    for (const [index, addition] of existing.entries()) {
      if (upserts.duplicates.has(index)) results.set(addition, { outcome: 'blocked' });
      else if (upserts.result?.upsertedIds[index] === undefined) updated.push(addition);
    }
    for (const [addition, record] of zip(updated, await this.readRecords(updated))) {
      results.set(addition, { outcome: 'updated', record });
    }
    return additions.map(
      (addition) =>
        results.get(addition) ?? { outcome: 'created', record: createdRecord(addition) },
    );
  }

  async readRecords(keys: MessageKey[]): Promise<Found<MessageRecord>[]> {
    const documents = await this.#find(keys, WITHOUT_CONTENT);
    return documents.map((document) => document && recordOf(document));
  }

  async readMessages(keys: MessageKey[]): Promise<Found<StoredMessage>[]> {
    return (await this.#find(keys)).map((document) => document && messageOf(document));
  }

  async saveStates(records: MessageRecord[]): Promise<boolean[]> {
    const { result } = await this.#write(
      records.map((record) => ({
        updateOne: { filter: replaceableBy(record), update: { $set: stateColumns(record.state) } },
      })),
    );
    return records.map(() => result?.matchedCount === records.length);
  }

  async deleteUnchanged(records: MessageRecord[]): Promise<boolean[]> {
    const { result } = await this.#write(
      records.map((record) => ({
        deleteOne: { filter: { ...replaceableBy(record), revision: record.revision } },
      })),
    );
    return records.map(() => result?.deletedCount === records.length);
  }

  async delete(keys: MessageKey[]): Promise<number> {
    if (keys.length === 0) return 0;
    const { deletedCount } = await this.#connection.run(({ messages }) =>
      messages.deleteMany({ _id: { $in: keys.map(keyText) } }),
    );
    return deletedCount;
  }

  async editSettings(queue: string, changes: Partial<Settings>): Promise<QueueSettings> {
    const document = await this.#connection.run(({ settings }) =>
      settings.findOneAndUpdate(
        { _id: queue },
        { $set: settingsColumns(queue, changes), $inc: { version: 1 } as never },
        { upsert: true, returnDocument: 'after' },
      ),
    );
    return orThrow(toSettings(document ?? {}, queue));
  }

  async readSettings(queue: string): Promise<QueueSettings | undefined> {
    const document = await this.#connection.run(({ settings }) => settings.findOne({ _id: queue }));
    return document ? orThrow(toSettings(document, queue)) : undefined;
  }

  /** Settings first, then messages. The cursor is the last `_id` of each. */
  scan({ cursor, limit }: ScanRequest): Promise<ScanPage> {
    const [lastSettings, lastMessage]: [string, string] = cursor ? JSON.parse(cursor) : ['', ''];
    return this.#connection.run(async (collections) => {
      const settings = lastMessage
        ? []
        : await pageAfter(collections.settings, lastSettings, limit);
      const room = limit - settings.length;
      const messages = await pageAfter(collections.messages, lastMessage, room, WITHOUT_CONTENT);
      const next = [settings.at(-1)?._id ?? lastSettings, messages.at(-1)?._id ?? lastMessage];
      return {
        ...sortFindings([
          ...settings.map((document) => toSettings(document, document._id)),
          ...messages.map(recordOf),
        ]),
        cursor: messages.length < room ? null : JSON.stringify(next),
        readUnits: estimateReadUnits(settings.length + messages.length),
      };
    });
  }

  async ping(): Promise<void> {
    await this.readSettings('');
  }

  close(): Promise<void> {
    return this.#connection.close();
  }

  async #find(keys: MessageKey[], projection?: object): Promise<(Document | undefined)[]> {
    if (keys.length === 0) return [];
    const ids = keys.map(keyText);
    // One more than can match, so that the first reply also closes the cursor.
    const options = { projection, batchSize: ids.length + 1 };
    const documents = await this.#connection.run(({ messages }) =>
      messages.find({ _id: { $in: ids } }, options).toArray(),
    );
    const byId = new Map(documents.map((document) => [document._id, document]));
    return ids.map((id) => byId.get(id));
  }

  /** Also returns the indexes of the operations that met a duplicate key. Any other error throws. */
  async #write(
    operations: AnyBulkWriteOperation<Document>[],
  ): Promise<{ result?: BulkWriteResult; duplicates: Set<number> }> {
    if (operations.length === 0) return { duplicates: new Set() };
    return this.#connection.run(async ({ messages }) => {
      try {
        const result = await messages.bulkWrite(operations, { ordered: false });
        return { result, duplicates: new Set() };
      } catch (error) {
        // A lost connection or an unmet write concern comes as this class too.
        if (!(error instanceof MongoBulkWriteError) || error.result.getWriteConcernError())
          throw error;
        const { result } = error;
        const duplicates = result.getWriteErrors().filter(({ code }) => code === DUPLICATE_KEY);
        const applied = result.insertedCount + result.matchedCount + result.upsertedCount;
        if (applied + duplicates.length !== operations.length) throw error;
        return { result, duplicates: new Set(duplicates.map(({ index }) => index)) };
      }
    });
  }
}

function insertOf(addition: Addition): AnyBulkWriteOperation<Document> {
  const row = { ...creationColumns(addition), ...additionColumns(addition), revision: 1 };
  return { insertOne: { document: { _id: keyText(addition), ...row, ...addition.content } } };
}

/** An expired document fails the filter, so the upsert meets a duplicate key, which names it. */
function upsertOf(addition: Addition): AnyBulkWriteOperation<Document> {
  const isLive = [{ expires_at: NEVER }, { expires_at: { $gt: addition.addedAtMs } }];
  return {
    updateOne: {
      filter: { _id: keyText(addition), v: FORMAT_VERSION, $or: isLive },
      update: {
        $setOnInsert: creationColumns(addition),
        $set: { ...additionColumns(addition), ...addition.content },
        $inc: { revision: 1 } as never,
      },
      upsert: true,
    },
  };
}

function replaceableBy(record: MessageRecord): Filter<Document> {
  const { generation, state } = record;
  return {
    _id: keyText(record),
    v: FORMAT_VERSION,
    generation,
    stamp: { $in: stampsOf(state) },
  };
}

async function pageAfter(
  collection: Collection<Document>,
  lastId: string,
  limit: number,
  projection?: object,
): Promise<Document[]> {
  if (limit === 0) return [];
  const options = { projection, sort: { _id: 1 }, limit, batchSize: limit } as const;
  return collection.find({ _id: { $gt: lastId } }, options).toArray();
}

function recordOf(document: Document): MessageRecord | UnreadableRecord {
  return toRecord(document, document._id, Number(document.content_bytes));
}

function messageOf(document: Document): StoredMessage | UnreadableRecord {
  const content: Content = {};
  for (const field of CONTENT_FIELDS) {
    const text = document[field];
    if (typeof text === 'string') content[field] = text;
    else if (text !== undefined) return unreadable(document, document._id, `${field} is damaged`);
  }
  const record = toRecord(document, document._id, contentBytes(content));
  return record instanceof UnreadableRecord ? record : { ...record, content };
}
