/** The settings of a queue or a prefix: as edited, and as read back. */
import * as z from 'zod/mini';
import { fields, integer, optional, signedMilliseconds } from './fields.ts';

const ON_MAX_ATTEMPTS = ['dead_letter', 'park'] as const;
const FULL_POLICIES = ['hold', 'drop_newer', 'drop_older'] as const;

export const changes = fields({
  max_elements: optional('The housekeeper removes messages beyond this many.', integer),
  interval_ms: optional('An ack without lock_ms locks for this long.', signedMilliseconds),
  paused: optional('Pulls return nothing.', z.boolean()),
  max_in_flight: optional('At most this many leases at once.', integer),
  rate_limit: optional('At most this many deliveries per rate_window_ms.', integer),
  rate_window_ms: optional('Default 1,000.', signedMilliseconds),
  backoff_ms: optional(
    'A nack without lock_ms locks for this long, doubled for each attempt.',
    signedMilliseconds,
  ),
  backoff_max_ms: optional('The longest backoff. Default one hour.', signedMilliseconds),
  max_attempts: optional('Gives up when this delivery ends in a nack or a timeout.', integer),
  on_max_attempts: optional('Default: dead_letter.', z.enum([...ON_MAX_ATTEMPTS, ''])),
  dlq_segment_entries: optional('Prefix only. Positions in a segment. Default 1,000.', integer),
  dlq_max_bytes: optional("Prefix only. The log's size limit. Default 1 GiB.", integer),
  dlq_retain_ms: optional('Prefix only. Older entries are deleted.', signedMilliseconds),
  dlq_full_policy: optional('Prefix only. Default: hold.', z.enum([...FULL_POLICIES, ''])),
});
export type Changes = z.output<typeof changes>;

const amount = z.int().check(z.gte(0));

export const configuration = z.object({
  max_elements: amount,
  interval_ms: amount,
  paused: z.boolean(),
  max_in_flight: amount,
  rate_limit: amount,
  rate_window_ms: amount,
  backoff_ms: amount,
  backoff_max_ms: amount,
  max_attempts: amount,
  on_max_attempts: z.nullable(z.enum(ON_MAX_ATTEMPTS)),
  dlq_segment_entries: amount,
  dlq_max_bytes: amount,
  dlq_retain_ms: amount,
  dlq_full_policy: z.nullable(z.enum(FULL_POLICIES)),
});
export type Configuration = z.output<typeof configuration>;

export const UNSET: Configuration = {
  max_elements: 0,
  interval_ms: 0,
  paused: false,
  max_in_flight: 0,
  rate_limit: 0,
  rate_window_ms: 0,
  backoff_ms: 0,
  backoff_max_ms: 0,
  max_attempts: 0,
  on_max_attempts: null,
  dlq_segment_entries: 0,
  dlq_max_bytes: 0,
  dlq_retain_ms: 0,
  dlq_full_policy: null,
};

export const SETTING_NAMES = Object.keys(UNSET) as (keyof Configuration)[];

/** A prefix has one dead-letter log, which no single queue can configure. */
export const PREFIX_ONLY = SETTING_NAMES.filter((name) => name.startsWith('dlq_'));
