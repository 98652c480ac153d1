import { CONTENT_FIELDS, type Content, type UnreadableRecord } from '#core';
import { unreadable } from '../rows.ts';
import type { Document } from './connection.ts';

const sizeOf = (field: string): object => ({
  $cond: [{ $eq: [{ $type: `$${field}` }, 'string'] }, { $strLenBytes: `$${field}` }, 0],
});

/** Stages that have the server measure the content instead of sending it. Every other field comes. */
export const WITHOUT_CONTENT = [
  { $set: { content_bytes: { $sum: CONTENT_FIELDS.map(sizeOf) } } },
  { $unset: CONTENT_FIELDS },
];

export function contentOf(document: Document): Content | UnreadableRecord {
  const content: Content = {};
  for (const field of CONTENT_FIELDS) {
    const text = document[field];
    if (typeof text === 'string') content[field] = text;
    else if (text !== undefined) return unreadable(document, document._id, `${field} is damaged`);
  }
  return content;
}
