/** On Lambda, entries go to the log stream, and a subscription carries them to the shipper. */
import { gunzipSync } from 'node:zlib';
import { type AuditEntry, chunksBySize } from '#core';
import type { Auditor } from '../telemetry.ts';

/** The field that the subscription's filter looks for, with the lines' format version. */
export const AUDIT_MARK = { field: 'deckard_audit', version: 1 } as const;

/** A longer line may be split on its way to the log. */
const MAX_LINE_BYTES = 200_000;

export interface SubscriptionEvent {
  awslogs: { data: string };
}

export const logStreamAuditor: Auditor = {
  add(entries) {
    const texts = entries.map((entry) => JSON.stringify(entry));
    for (const some of chunksBySize(texts, MAX_LINE_BYTES, Buffer.byteLength)) {
      // Not through the console, which on Lambda puts a prefix before the JSON.
      process.stdout.write(`{"${AUDIT_MARK.field}":${AUDIT_MARK.version},"entries":[${some}]}\n`);
    }
  },
};

export function readSubscription({ awslogs }: SubscriptionEvent): {
  entries: AuditEntry[];
  unreadable: number;
} {
  const batch: { messageType: string; logEvents: { message: string }[] } = JSON.parse(
    gunzipSync(Buffer.from(awslogs.data, 'base64')).toString(),
  );
  const lines = batch.messageType === 'DATA_MESSAGE' ? batch.logEvents.map(entriesIn) : [];
  return {
    entries: lines.flatMap((line) => line ?? []),
    unreadable: lines.filter((line) => !line).length,
  };
}

function entriesIn({ message }: { message: string }): AuditEntry[] | undefined {
  try {
    const line = JSON.parse(message);
    return line[AUDIT_MARK.field] === AUDIT_MARK.version ? line.entries : undefined;
  } catch {
    return undefined;
  }
}
