import { CONTENT_FIELDS, type Content, type UnreadableRecord } from '#core';
import { unreadable } from '../rows.ts';
import type { Document } from './connection.ts';

const OTHER_FIELDS =
  'v queue id generation revision added_at expires_at state reschedules schedule written_at bytes';

/** Has the server measure the content instead of sending it. */
export const WITHOUT_CONTENT = {
  ...Object.fromEntries(OTHER_FIELDS.split(' ').map((field) => [field, 1])),
  content_bytes: {
    $sum: CONTENT_FIELDS.map((field) => ({
      $cond: [{ $eq: [{ $type: `$${field}` }, 'string'] }, { $strLenBytes: `$${field}` }, 0],
    })),
  },
};

export function contentOf(document: Document): Content | UnreadableRecord {
  const content: Content = {};
  for (const field of CONTENT_FIELDS) {
    const text = document[field];
    if (typeof text === 'string') content[field] = text;
    else if (text !== undefined) return unreadable(document, document._id, `${field} is damaged`);
  }
  return content;
}
