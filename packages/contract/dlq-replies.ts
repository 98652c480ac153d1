import * as z from 'zod/mini';
import { described } from './fields.ts';
import { cursor, instant, message } from './replies.ts';

export const cause = z.enum(['requested', 'max_attempts', 'audit_rejected']);
export type Cause = z.output<typeof cause>;

export const entry = z.object({
  position: z.int(),
  dead_at_ms: z.int(),
  cause,
  reason: z.string(),
  message,
});
export type DeadLetter = z.output<typeof entry>;

const paging = {
  next: described('Pass it as the next after.', z.int()),
  done: described('The end of the log was reached.', z.boolean()),
};

export const dlqRead = z.object({ entries: z.array(entry), ...paging });

export const dlqOpen = z.object({ token: z.string(), position: z.int() });

const cleaned = { cleaned_segments: z.int(), cleaned_events: z.int() };

export const dlqCommit = z.object(cleaned);

export const dlqRedrive = z.object({
  redriven: z.int(),
  skipped: z.array(
    z.object({ position: z.int(), why: z.enum(['not_found', 'exists', 'superseded']) }),
  ),
  ...paging,
});

export const dlqDelete = z.object({ deleted: z.int() });

export const dlqLogs = z.object({
  logs: z.array(z.object({ queue_prefix: z.string(), entries: z.int() })),
  cursor,
});

export const dlqStats = z.object({
  entries: z.int(),
  segments: z.int(),
  bytes: z.int(),
  max_bytes: z.int(),
  oldest_at_ms: instant,
  last_position: described('The highest position so far; 0 if none.', z.int()),
  segment_start: described('The oldest segment begins after this position.', z.int()),
  segment_entries: z.int(),
  ...cleaned,
  dropped_events: z.int(),
  expired_events: z.int(),
  readers: z.array(z.object({ reader: z.string(), position: z.int(), open: z.boolean() })),
});
