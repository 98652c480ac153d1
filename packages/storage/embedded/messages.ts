/** What the Storage port does to one message. */
import {
  type Addition,
  contentBytes,
  type Deletion,
  type Found,
  keyText,
  type MessageKey,
  type MessageRecord,
  type PutResult,
  type StoredMessage,
  stampsOf,
  UnreadableRecord,
} from '#core';
import { memoryRow, unlessRemembered } from '../remembered-rows.ts';
import {
  additionColumns,
  counterColumns,
  createdRecord,
  creationColumns,
  FORMAT_VERSION,
  NEVER,
  type Row,
  toRecord,
} from '../rows.ts';
import { contentBytesOf, raised, type Table } from './table.ts';

export const recordOf = (row: Row, key: string): MessageRecord | UnreadableRecord =>
  toRecord(row, key, contentBytesOf(row));

const isLive = ({ v, expires_at }: Row, atMs: number): boolean =>
  v === FORMAT_VERSION && (expires_at === NEVER || Number(expires_at) > atMs);

export function put(messages: Table, addition: Addition): PutResult {
  const key = keyText(addition);
  const old = messages.get(key);
  if (old ? addition.onlyIfNew || !isLive(old, addition.addedAtMs) : addition.onlyIfLive)
    return { outcome: 'blocked' };
  const kept = old && messages.contentOf(key, old);
  // Written over, it would be delivered without the fields that this add leaves out.
  if (kept instanceof UnreadableRecord) return { outcome: 'updated', record: kept };
  const row = raised(
    Object.assign(old ?? creationColumns(addition), additionColumns(addition)),
    counterColumns(addition),
  );
  const content = { ...kept, ...addition.content };
  messages.set(key, row, content);
  return old
    ? { outcome: 'updated', record: toRecord(row, key, contentBytes(content)) }
    : { outcome: 'created', record: createdRecord(addition) };
}

export function readRecord(messages: Table, wanted: MessageKey): Found<MessageRecord> {
  const key = keyText(wanted);
  const row = messages.get(key);
  return row && recordOf(row, key);
}

export function readMessage(messages: Table, wanted: MessageKey): Found<StoredMessage> {
  const record = unlessRemembered(readRecord(messages, wanted));
  if (!record || record instanceof UnreadableRecord) return record;
  const content = messages.contentOf(keyText(wanted), { ...wanted });
  return content instanceof UnreadableRecord ? content : Object.assign(record, { content });
}

/** The stored row, if it is of the record's generation and the record's state descends from it. */
export function replaceableBy(messages: Table, record: MessageRecord): Row | undefined {
  const row = messages.get(keyText(record));
  const isSame = row?.v === FORMAT_VERSION && row.generation === record.generation;
  return isSame && stampsOf(record.state).includes(String(row.stamp)) ? row : undefined;
}

/** Leaves what is to be remembered in its place. */
export function remove(messages: Table, { queue, id, remember }: Deletion): void {
  const key = keyText({ queue, id });
  if (remember) messages.set(key, memoryRow({ queue, id, remember }), {});
  else messages.delete(key);
}
