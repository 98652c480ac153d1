import { createHash } from 'node:crypto';
import { keyText, type MessageKey, type Scope, scopeText } from '#core';
import type { ItemKey } from './table.ts';

/** The first part of a sort key says what an item is. Items of any other kind are left alone. */
export const MESSAGE = 'message';
export const SETTINGS = 'settings';
export const LEDGER = 'ledger';
export const SLOT = 'slot';
const BOOKMARK = 'bookmark';
export const CONTENT = 'content#';

/** Hashed, as a queue and an id can exceed a key's 2,048 bytes. Each message is its own partition. */
export function messageKey(key: MessageKey): ItemKey {
  return { pk: createHash('sha256').update(keyText(key)).digest('base64url'), sk: MESSAGE };
}

export function settingsKey(scope: Scope): ItemKey {
  return { pk: scopeText(scope), sk: SETTINGS };
}

export function ledgerKey(prefix: string): ItemKey {
  return { pk: `${LEDGER}#${prefix}`, sk: LEDGER };
}

export function bookmarkKey(name: string): ItemKey {
  return { pk: `${BOOKMARK}#${name}`, sk: BOOKMARK };
}

/** A partition each, or a log could take no more than one partition's 1,000 writes a second. */
export function slotKey(prefix: string, position: number): ItemKey {
  return { pk: `${SLOT}#${position}#${prefix}`, sk: SLOT };
}

/** The item that may point to the content in a partition. */
export function ownerKey(pk: string): ItemKey {
  return { pk, sk: pk.startsWith(`${SLOT}#`) ? SLOT : MESSAGE };
}

export function contentKey(pk: string, reference: string): ItemKey {
  return { pk, sk: CONTENT + reference };
}
