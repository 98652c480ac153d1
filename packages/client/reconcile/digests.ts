/** Short stand-ins for a message's key and for its content, so that a million take little memory. */
import { hash } from 'node:crypto';
import { canonicalSchedule, type GivenSchedule } from '#contract/schedule';
import { toSnakeCase } from '../camel-case.ts';
import type { Message, NewMessage } from '../types.ts';

/** What an add replaces if it gives it, and otherwise keeps. */
const FIELDS = ['payload', 'stringPayload', 'metadata', 'description', 'schedule'] as const;

const DIGEST_BYTES = 12;

const digestOf = (text: string, start = Buffer.alloc(0)): string =>
  Buffer.concat([start, hash('sha256', text, 'buffer')], DIGEST_BYTES).toString('latin1');

export const keyDigestOf = ({ queue, id }: { queue: string; id: string }): string =>
  digestOf(`${queue}\n${id}`);

/** Its first character has a bit for each field that the message gives. */
export function contentDigestOf(wanted: NewMessage): string {
  const given = FIELDS.reduce((bits, name, bit) => bits | (Number(wanted[name] != null) << bit), 0);
  return digestOfFields(given, wanted, !wanted.timeless && Number(wanted.ttlMinutes) > 0);
}

/** Whether adding the message that has this digest would change nothing but an expiry's time. */
export function isAsWanted(present: Message<unknown>, contentDigest: string): boolean {
  const given = contentDigest.charCodeAt(0);
  return digestOfFields(given, present, present.expiresAtMs !== null) === contentDigest;
}

function digestOfFields(
  given: number,
  message: Partial<Record<(typeof FIELDS)[number], unknown>>,
  expires: boolean,
): string {
  const values = FIELDS.filter((_, bit) => given & (1 << bit)).map((name) =>
    name === 'schedule'
      ? canonicalSchedule(toSnakeCase(message.schedule ?? {}) as GivenSchedule)
      : message[name],
  );
  return digestOf(JSON.stringify([expires, values], withSortedKeys), Buffer.of(given));
}

function withSortedKeys(_: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
