import * as z from 'zod/mini';
import * as field from './fields.ts';
import { described, fields, grouped, limit, list, optional } from './fields.ts';
import { LIMITS } from './limits.ts';
import { fitsBytes } from './utf8.ts';

const key = { queue: field.queue, id: field.id };
const receipt = described('The receipt of the delivery, from its pull.', field.receipt);
const breakpoint = optional('Replaces the breakpoint. Omitted keeps it.', field.breakpoint);
const ackDeadline = optional('How long the lease lasts. Default 300,000.', field.milliseconds);

const newMessage = fields({
  ...key,
  payload: optional('Any JSON values, by key.', field.payload),
  string_payload: optional('Any text.', z.string()),
  metadata: optional('Strings, by key.', field.metadata),
  description: optional('Any text.', z.string()),
  score: optional('For a new message. Default: the time it is first deliverable.', field.number),
  delay_ms: optional('A new message starts locked for this long.', field.milliseconds),
  breakpoint: optional('The first breakpoint of a new message.', field.breakpoint),
  ttl_minutes: optional('Expires this long after the add. Default: never.', field.minutes),
  timeless: optional('Never expires, whatever ttl_minutes says.', z.boolean()),
}).check(
  limit(
    (message) => fitsBytes(JSON.stringify(message), LIMITS.messageBytes),
    `is over the limit of ${grouped(LIMITS.messageBytes)} bytes for one message as JSON`,
  ),
);

export const add = fields({ messages: list(newMessage, LIMITS.bulkItems) });

export const pull = fields({
  queue: field.queue,
  amount: optional('At most this many messages: 1 by default, capped at 1,000.', field.integer),
  min_score: optional('Only scores from this one up.', field.number),
  max_score: optional('Only scores up to this one.', field.number),
  score_filter: optional(
    'Without max_score: only scores at least this far before now.',
    field.signedMilliseconds,
  ),
  ack_deadline_ms: ackDeadline,
});

export const settle = fields({
  ...key,
  receipt: optional('Settles only this delivery. Omitted: the current one.', field.receipt),
  score: optional('The score to requeue with.', field.number),
  score_subtract: optional('An ack with no score or lock gets now minus this.', field.number),
  lock_ms: optional('Holds the message back for this long.', field.milliseconds),
  breakpoint,
  reason: optional('Why, in your words. Cut to 1,024 bytes.', field.reason),
  remove_message: optional('Removes the message instead of requeueing it.', z.boolean()),
});

export const settleBatch = fields({ messages: list(settle, LIMITS.batchItems) });

export const extend = fields({
  messages: list(fields({ ...key, receipt, breakpoint }), LIMITS.batchItems),
  ack_deadline_ms: ackDeadline,
});

export const release = fields({ messages: list(fields({ ...key, receipt }), LIMITS.batchItems) });

export const count = fields({
  queue: optional('Omitted or empty: all queues.', field.queueOrEmpty),
});

export const remove = fields({ queue: field.queue, ids: list(field.id, LIMITS.bulkItems) });

export const getById = fields(key);

export const editQueue = fields({
  queue: field.queue,
  configuration: optional(
    'A number that is omitted or 0 keeps the setting; a negative one clears it.',
    fields({
      max_elements: optional('The housekeeper removes messages beyond this many.', field.integer),
    }),
  ),
});

export const getQueue = fields({ queue: field.queue });

export const nothing = fields({});
