import type { AuditEntry } from '#core';

const KEYWORD = { type: 'keyword' } as const;
const LONG = { type: 'long' } as const;
const DOUBLE = { type: 'double' } as const;

export const AUDIT_FIELDS: Record<
  keyof AuditEntry,
  { type: 'keyword' | 'long' | 'double' | 'date' }
> = {
  entry_id: KEYWORD,
  timestamp: { type: 'date' },
  sequence: LONG,
  signal: KEYWORD,
  id: KEYWORD,
  queue: KEYWORD,
  queue_prefix: KEYWORD,
  queue_suffix: KEYWORD,
  reason: KEYWORD,
  breakpoint: KEYWORD,
  lock_ms: DOUBLE,
  lock_until_ms: DOUBLE,
  schedule: KEYWORD,
  last_score_subtract: DOUBLE,
  attempt: LONG,
  cause: KEYWORD,
  position: LONG,
  configuration: KEYWORD,
  caller: KEYWORD,
  request_id: KEYWORD,
};
