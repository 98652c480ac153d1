import { createHash } from 'node:crypto';
import { keyText, type MessageKey } from '#core';
import type { ItemKey } from './table.ts';

/** The first part of a sort key says what an item is. Items of any other kind are left alone. */
export const MESSAGE = 'message';
export const SETTINGS = 'settings';
export const CONTENT = 'content#';

/** Hashed, as a queue and an id can exceed a key's 2,048 bytes. Each message is its own partition. */
export function messageKey(key: MessageKey): ItemKey {
  return { pk: createHash('sha256').update(keyText(key)).digest('base64url'), sk: MESSAGE };
}

export function settingsKey(queue: string): ItemKey {
  return { pk: `queue#${queue}`, sk: SETTINGS };
}

export function contentKey(pk: string, reference: string): ItemKey {
  return { pk, sk: CONTENT + reference };
}
