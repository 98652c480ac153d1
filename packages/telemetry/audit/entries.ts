import { createHash } from 'node:crypto';
import { LIMITS, PREFIX_END, prefixOf } from '#contract';
import type { AuditEntry, AuditEvent, Context } from '#core';

const ID_LENGTH = 22;

let sequence = 0;

export function toEntries(
  { now, token }: Context,
  events: AuditEvent[],
  { caller, request_id }: { caller: string; request_id: string },
): AuditEntry[] {
  const timestamp = new Date(now()).toISOString();
  const batch = token(ID_LENGTH);
  return events.map(({ once, ...event }, index) => {
    const { signal, queue, reason, breakpoint } = event;
    const separator = queue.indexOf(PREFIX_END);
    return {
      ...event,
      entry_id: once ? digestOf(`${signal} ${once}`) : `${batch}.${index}`,
      queue_prefix: prefixOf(queue),
      queue_suffix: separator === -1 ? '' : queue.slice(separator + PREFIX_END.length),
      // Elasticsearch refuses half of a surrogate pair.
      reason: reason?.toWellFormed(),
      breakpoint: breakpoint?.slice(0, LIMITS.reasonBytes).toWellFormed(),
      timestamp,
      sequence: ++sequence,
      caller,
      request_id,
    };
  });
}

const digestOf = (text: string): string =>
  createHash('sha256').update(text).digest('base64url').slice(0, ID_LENGTH);
