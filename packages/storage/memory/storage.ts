import { BTreeEx } from 'sorted-btree/extended/index.js';
import type { Bookmarked } from '#core';
import {
  type Addition,
  contentBytes,
  type Deletion,
  descendsFrom,
  type Edits,
  INITIAL_STATE,
  isExpired,
  keyText,
  type MessageKey,
  type MessageRecord,
  type PutResult,
  type ScanPage,
  type ScanRequest,
  type Scope,
  type Settings,
  type Storage,
  type StoredMessage,
  scopeText,
  unsetSettings,
} from '#core';
import { contentHashOf } from '../content-hash.ts';
import { generationOf, LONG_EXPIRED } from '../remembered-rows.ts';
import { createdRecord } from '../rows.ts';
import { estimateReadUnits, forgottenBeforeMs, sortScanned } from '../scan.ts';
import { MemoryLedgers, MemorySlots } from './log.ts';

function withoutContent({ content: _, ...record }: StoredMessage): MessageRecord {
  return record;
}

export class MemoryStorage implements Storage {
  readonly slots = new MemorySlots();
  readonly ledgers = new MemoryLedgers();
  /** Sorted, so that a scan can go on after a key. */
  readonly #messages = new BTreeEx<string, StoredMessage>();
  readonly #settings = new Map<string, Settings>();
  readonly #bookmarks = new Map<string, string>();

  async put(additions: Addition[]): Promise<PutResult[]> {
    return additions.map((addition) => {
      const { addedAtMs, expiresAtMs, reschedule, extras } = addition;
      const old = this.#messages.get(keyText(addition));
      const isBlocked = old ? addition.onlyIfNew || isExpired(old, addedAtMs) : addition.onlyIfLive;
      if (isBlocked) return { outcome: 'blocked' };
      const content = { ...old?.content, ...addition.content };
      const record: MessageRecord = old
        ? {
            ...withoutContent(old),
            revision: old.revision + 1,
            ...(!addition.keepsAge && { addedAtMs }),
            ...(expiresAtMs !== undefined && { expiresAtMs }),
            contentBytes: contentBytes(content),
            contentHash: contentHashOf(content, old.createdAtMs),
            extras: extras ? { ...old.extras, ...extras } : old.extras,
            reschedule: reschedule
              ? { ...reschedule, count: (old.reschedule?.count ?? 0) + 1 }
              : old.reschedule,
          }
        : createdRecord(addition);
      this.#messages.set(keyText(addition), { ...record, content });
      return { outcome: old ? 'updated' : 'created', record };
    });
  }

  async readRecords(
    keys: MessageKey[],
    withRemembered = false,
  ): Promise<(MessageRecord | undefined)[]> {
    return keys
      .map((key) => this.#read(key, withRemembered))
      .map((found) => found && withoutContent(found));
  }

  async readMessages(keys: MessageKey[]): Promise<(StoredMessage | undefined)[]> {
    return keys.map((key) => this.#read(key));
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
      (record) => this.#replaceableBy(record)?.revision === record.revision && this.#delete(record),
    );
  }

  async delete(keys: Deletion[]): Promise<number> {
    let count = 0;
    for (const key of keys) {
      const isMessage = this.#read(key) !== undefined;
      if (isMessage || !key.remember) this.#delete(key);
      if (isMessage) count++;
    }
    return count;
  }

  async remember(keys: Required<Deletion>[]): Promise<number> {
    return keys.filter((key) => !this.#read(key, true) && this.#delete(key)).length;
  }

  async editSettings(
    scope: Scope,
    { purged_at, locked_until, ...edits }: Edits,
    atMs: number,
  ): Promise<Settings> {
    const old = this.#settingsOf(scope);
    const settings = {
      ...old,
      version: (old.version || atMs) + 1,
      editedAtMs: atMs,
      purgedAtMs: purged_at ?? old.purgedAtMs,
      lockedUntilMs:
        (locked_until && Math.max(locked_until, old.lockedUntilMs ?? 0)) ?? old.lockedUntilMs,
      values: { ...old.values, ...edits },
    };
    this.#settings.set(scopeText(scope), settings);
    return settings;
  }

  async deleteSettings(settings: Settings[]): Promise<void> {
    for (const each of settings) {
      if (this.#settingsOf(each).version === each.version) this.#settings.delete(scopeText(each));
    }
  }

  async readSettings(scopes: Scope[]): Promise<Settings[]> {
    return scopes.map((scope) => this.#settingsOf(scope));
  }

  async saveBookmark({ bookmark, place }: Bookmarked): Promise<void> {
    this.#bookmarks.set(bookmark, place);
  }

  async swapBookmark(
    { bookmark, place }: Bookmarked,
    expected?: string,
  ): Promise<string | undefined> {
    if (this.#bookmarks.get(bookmark) === expected) this.#bookmarks.set(bookmark, place);
    return this.#bookmarks.get(bookmark);
  }

  async readBookmark({ bookmark }: Pick<Bookmarked, 'bookmark'>): Promise<string | undefined> {
    return this.#bookmarks.get(bookmark);
  }

  async scan(request: ScanRequest): Promise<ScanPage> {
    const { cursor, limit, only = 'messages' } = request;
    const records: MessageRecord[] = [];
    for (const [key, message] of only === 'messages' ? this.#messages.entries(cursor ?? '') : []) {
      const isRemembered =
        message.remembered && message.remembered.untilMs >= forgottenBeforeMs(request);
      if (key !== cursor && !isRemembered) records.push(withoutContent(message));
      if (records.length === limit) break;
    }
    const last = records[limit - 1];
    return {
      ...sortScanned(records, request),
      settings: cursor === null ? [...this.#settings.values()] : [],
      ledgers: cursor === null ? [...this.ledgers.byPrefix.values()] : [],
      cursor: last ? keyText(last) : null,
      readUnits: estimateReadUnits(records.length),
    };
  }

  async ping(): Promise<void> {}

  async close(): Promise<void> {}

  clear(): void {
    this.#messages.clear();
    this.#settings.clear();
    this.#bookmarks.clear();
    this.slots.byPrefix.clear();
    this.ledgers.byPrefix.clear();
  }

  #read(key: MessageKey, withRemembered = false): StoredMessage | undefined {
    const found = this.#messages.get(keyText(key));
    return found?.remembered && !withRemembered ? undefined : found;
  }

  #delete({ queue, id, remember }: Deletion): boolean {
    const key = keyText({ queue, id });
    if (!remember) return this.#messages.delete(key);
    this.#messages.set(key, {
      ...{ queue, id, generation: generationOf(remember), revision: 1, state: INITIAL_STATE },
      ...{
        content: {},
        contentBytes: 0,
        contentHash: contentHashOf({}, undefined),
        reschedule: null,
      },
      addedAtMs: remember.atMs,
      expiresAtMs: LONG_EXPIRED,
      remembered: remember,
    });
    return true;
  }

  #settingsOf(scope: Scope): Settings {
    return this.#settings.get(scopeText(scope)) ?? unsetSettings(scope);
  }

  #replaceableBy(record: MessageRecord): StoredMessage | undefined {
    const stored = this.#messages.get(keyText(record));
    const isSameGeneration = stored?.generation === record.generation;
    return isSameGeneration && descendsFrom(record.state, stored.state) ? stored : undefined;
  }
}
