/** Short stand-ins for a message's key and for its content, so that a million take little memory. */
import { hash } from 'node:crypto';
import { canonicalSchedule, type GivenSchedule } from '#contract/schedule';
import { sortedJson } from '#contract/sorted-json';
import { toSnakeCase } from '../camel-case.ts';
import type { Message, NewMessage } from '../types.ts';

/** What an add replaces if it gives it, and otherwise keeps. */
const FIELDS = ['payload', 'stringPayload', 'metadata', 'description', 'schedule'] as const;

const HASH_BYTES = 12;
const MINUTE_MS = 60_000;

/** Covers the rounding of a lifetime to four bytes. */
const LIFETIME_SLACK = 1.001;

const hashOf = (text: string): Buffer => hash('sha256', text, 'buffer').subarray(0, HASH_BYTES);

export const keyDigestOf = ({ queue, id }: { queue: string; id: string }): string =>
  hashOf(`${queue}\n${id}`).toString('latin1');

/** 0 if it gives none, which keeps any expiry. */
const lifetimeMsOf = ({ timeless, ttlMinutes }: NewMessage): number =>
  timeless ? Infinity : Math.max(0, Number(ttlMinutes ?? 0) * MINUTE_MS);

/** A byte with a bit for each field that the message gives, four for its lifetime, and those fields' hash. */
export function contentDigestOf(wanted: NewMessage): string {
  const given = FIELDS.reduce((bits, name, bit) => bits | (Number(wanted[name] != null) << bit), 0);
  const head = Buffer.of(given, 0, 0, 0, 0);
  head.writeFloatLE(lifetimeMsOf(wanted), 1);
  return Buffer.concat([head, hashOfFields(given, wanted)]).toString('latin1');
}

/** A message that expires is as wanted for the first half of its lifetime, and is then due to be renewed. */
export function isAsWanted(present: Message<unknown>, digest: string, nowMs: number): boolean {
  const bytes = Buffer.from(digest, 'latin1');
  const lifetimeMs = bytes.readFloatLE(1);
  const leftMs = (present.expiresAtMs ?? Infinity) - nowMs;
  return (
    (lifetimeMs === 0 || (leftMs >= lifetimeMs / 2 && leftMs <= lifetimeMs * LIFETIME_SLACK)) &&
    hashOfFields(bytes.readUInt8(0), present).equals(bytes.subarray(-HASH_BYTES))
  );
}

function hashOfFields(
  given: number,
  message: Partial<Record<(typeof FIELDS)[number], unknown>>,
): Buffer {
  const values = FIELDS.filter((_, bit) => given & (1 << bit)).map((name) =>
    name === 'schedule'
      ? canonicalSchedule(toSnakeCase(message.schedule ?? {}) as GivenSchedule)
      : message[name],
  );
  return hashOf(sortedJson(values));
}
