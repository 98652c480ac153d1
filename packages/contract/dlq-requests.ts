import * as z from 'zod/mini';
import { cause } from './dlq-replies.ts';
import * as field from './fields.ts';
import { described, fields, list, optional, rule } from './fields.ts';
import { LIMITS } from './limits.ts';

const log = { queue_prefix: field.prefix };
const positions = list(field.natural, LIMITS.batchItems);

const filters = {
  after: optional('Only entries past this position. Default 0.', field.natural),
  through: optional('Only entries up to this position.', field.natural),
  start_at_ms: optional('Only entries from this time on.', field.natural),
  end_at_ms: optional('Only entries up to this time.', field.natural),
  queue: optional('Only entries from this queue.', field.queueOrEmpty),
  id: optional('Only entries of messages with this id.', field.id),
  cause: optional('Only entries with this cause.', cause),
  reason_contains: optional('Only entries whose reason holds this exact text.', z.string()),
  ignore_case: optional('Lets reason_contains match in any case.', z.boolean()),
  reason_pattern: optional('Only entries of this group of dlq/summary.', z.string()),
};
const selection = {
  ...filters,
  amount: optional('At most this many entries: 100 by default, capped at 1,000.', field.integer),
};
const SELECTORS = Object.keys(selection) as (keyof typeof selection)[];

const IS_IN_ORDER = rule<{ start_at_ms?: number; end_at_ms?: number }>(
  'end_at_ms',
  'must not be before start_at_ms',
  ({ start_at_ms = 0, end_at_ms }) => !end_at_ms || start_at_ms <= end_at_ms,
);

export const dlqRead = fields({ ...log, ...selection }).check(IS_IN_ORDER);

export const dlqSummary = fields({ ...log, ...filters }).check(IS_IN_ORDER);

export const dlqOpen = fields({
  ...log,
  reader: field.reader,
  clean_consumed: optional(
    'Commits delete the segments that all readers have passed.',
    z.boolean(),
  ),
  lease_ms: optional('Open for this long after each commit. Default 60,000.', field.milliseconds),
});

export const dlqCommit = fields({
  ...log,
  token: described('From dlq/open.', field.opaque),
  position: optional('Everything up to this position is consumed.', field.natural),
  close: optional('Ends the lease.', z.boolean()),
});

export const dlqRedrive = fields({
  ...log,
  positions: optional('These entries, in place of the fields of dlq/read.', positions),
  ...selection,
  to_queue: optional('Default: the queue that each came from.', field.queue),
  spread_ms: optional('Locks each for a random part of this time.', field.milliseconds),
}).check(
  IS_IN_ORDER,
  rule(
    'positions',
    `cannot be given with ${SELECTORS.join(', ')}`,
    (request) => !request.positions || SELECTORS.every((name) => !request[name]),
  ),
);

export const dlqDelete = fields({ ...log, positions });

export const dlqLogs = fields({
  ...field.paging,
  with_held: optional(
    'Also counts the messages that wait for each log, and lists a log that has only those.',
    z.boolean(),
  ),
});

export const dlqStats = fields(log);

export const dlqDeleteReader = fields({ ...log, reader: field.reader });
