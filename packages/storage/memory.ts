import { BTreeEx } from 'sorted-btree/extended/index.js';
import {
  type Addition,
  descendsFrom,
  isExpired,
  keyText,
  type MessageKey,
  type MessageRecord,
  type PutResult,
  type QueueSettings,
  type ScanPage,
  type ScanRequest,
  type Settings,
  type Storage,
  type StoredMessage,
} from '#core';
import { contentBytes, createdRecord, estimateReadUnits } from './rows.ts';

function withoutContent({ content: _, ...record }: StoredMessage): MessageRecord {
  return record;
}

export class MemoryStorage implements Storage {
  /** Sorted, so that a scan can go on after a key. */
  readonly #messages = new BTreeEx<string, StoredMessage>();
  readonly #settings = new Map<string, QueueSettings>();

  async put(additions: Addition[]): Promise<PutResult[]> {
    return additions.map((addition) => {
      const { addedAtMs, expiresAtMs } = addition;
      const old = this.#messages.get(keyText(addition));
      if (old && isExpired(old, addedAtMs)) return { outcome: 'blocked' };
      const content = { ...old?.content, ...addition.content };
      const record: MessageRecord = old
        ? {
            ...withoutContent(old),
            revision: old.revision + 1,
            addedAtMs,
            expiresAtMs,
            contentBytes: contentBytes(content),
          }
        : createdRecord(addition);
      this.#messages.set(keyText(addition), { ...record, content });
      return { outcome: old ? 'updated' : 'created', record };
    });
  }

  async readRecords(keys: MessageKey[]): Promise<(MessageRecord | undefined)[]> {
    return (await this.readMessages(keys)).map((message) => message && withoutContent(message));
  }

  async readMessages(keys: MessageKey[]): Promise<(StoredMessage | undefined)[]> {
    return keys.map((key) => this.#messages.get(keyText(key)));
  }

  async saveStates(records: MessageRecord[]): Promise<boolean[]> {
    return records.map((record) => {
      const stored = this.#replaceableBy(record);
      if (stored) this.#messages.set(keyText(record), { ...stored, state: record.state });
      return stored !== undefined;
    });
  }

  async deleteUnchanged(records: MessageRecord[]): Promise<boolean[]> {
    return records.map(
      (record) =>
        this.#replaceableBy(record)?.revision === record.revision &&
        this.#messages.delete(keyText(record)),
    );
  }

  async delete(keys: MessageKey[]): Promise<number> {
    return this.#messages.deleteKeys(keys.map(keyText));
  }

  async editSettings(queue: string, changes: Partial<Settings>): Promise<QueueSettings> {
    const old = this.#settings.get(queue) ?? { queue, version: 0, maxElements: 0 };
    const settings = { ...old, ...changes, version: old.version + 1 };
    this.#settings.set(queue, settings);
    return settings;
  }

  async readSettings(queue: string): Promise<QueueSettings | undefined> {
    return this.#settings.get(queue);
  }

  async scan({ cursor, limit }: ScanRequest): Promise<ScanPage> {
    const records: MessageRecord[] = [];
    for (const [key, message] of this.#messages.entries(cursor ?? '')) {
      if (key !== cursor) records.push(withoutContent(message));
      if (records.length === limit) break;
    }
    const last = records[limit - 1];
    return {
      records,
      settings: cursor === null ? [...this.#settings.values()] : [],
      unreadable: [],
      cursor: last ? keyText(last) : null,
      readUnits: estimateReadUnits(records.length),
    };
  }

  async ping(): Promise<void> {}

  async close(): Promise<void> {}

  clear(): void {
    this.#messages.clear();
    this.#settings.clear();
  }

  #replaceableBy(record: MessageRecord): StoredMessage | undefined {
    const stored = this.#messages.get(keyText(record));
    const isSameGeneration = stored?.generation === record.generation;
    return isSameGeneration && descendsFrom(record.state, stored.state) ? stored : undefined;
  }
}
