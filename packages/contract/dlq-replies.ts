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

export const dlqSummary = z.object({
  groups: described(
    'The 100 commonest, in that order.',
    z.array(z.object({ pattern: z.string(), count: z.int(), example: z.string() })),
  ),
  matched: described('How many of those examined match the filters.', z.int()),
  examined: z.int(),
  done: described('Every entry was examined, and not just a sample.', z.boolean()),
});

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
  logs: z.array(
    z.object({
      queue_prefix: z.string(),
      entries: z.int(),
      held: described('With with_held.', z.optional(z.int())),
    }),
  ),
  cursor,
});

export const dlqStats = z.object({
  entries: z.int(),
  segments: z.int(),
  bytes: z.int(),
  max_bytes: z.int(),
  held: described(
    'Messages that wait in their queues for room. Null if the cache cannot be reached.',
    z.nullable(z.int()),
  ),
  full: described(
    'It lacks room for a message that waits, or for an entry of the usual size.',
    z.boolean(),
  ),
  oldest_at_ms: instant,
  last_position: described('The highest position so far; 0 if none.', z.int()),
  segment_start: described('The oldest segment begins after this position.', z.int()),
  segment_entries: z.int(),
  ...cleaned,
  dropped_events: z.int(),
  expired_events: z.int(),
  readers: z.array(
    z.object({
      reader: z.string(),
      position: z.int(),
      open: z.boolean(),
      cleans: described('It was last opened with clean_consumed.', z.boolean()),
      last_seen_at_ms: described('When it last opened or committed.', z.int()),
    }),
  ),
});
