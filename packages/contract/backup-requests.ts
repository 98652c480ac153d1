import * as z from 'zod/mini';
import {
  savedLetter,
  savedMemory,
  savedMessage,
  savedReaders,
  savedSettings,
} from './backup-records.ts';
import * as field from './fields.ts';
import { described, fields, list, optional, paging, rule } from './fields.ts';
import { LIMITS } from './limits.ts';
import { prefixOf } from './prefix.ts';

export const exporting = fields({
  part: described(
    'messages also gives the remembered ids.',
    z.enum(['settings', 'messages', 'logs']),
  ),
  queue_prefix: optional('Omitted: all.', field.prefix),
  cursor: paging.cursor,
});

export const exportLog = fields({
  queue_prefix: field.prefix,
  after: optional('Only entries past this position. Default 0.', field.natural),
});

export const restore = fields({
  settings: optional('Applied first.', list(savedSettings, LIMITS.restoredSettings)),
  messages: list(savedMessage, LIMITS.batchItems),
  remembered: z.optional(list(savedMemory, LIMITS.batchItems)),
});

export const restoreLog = fields({
  queue_prefix: field.prefix,
  if_last_position: optional('Appends only if the log still ends here. Default 0.', field.natural),
  messages: optional('Dead letters to append, in order.', list(savedLetter, LIMITS.batchItems)),
  through: optional(
    'With no messages: has the log end here, if it can keep its positions.',
    field.counter,
  ),
  readers: optional('Creates those that the log lacks.', savedReaders),
}).check(
  rule('messages', 'must all be of queues of queue_prefix', ({ queue_prefix, messages = [] }) =>
    messages.every(({ queue }) => prefixOf(queue) === queue_prefix),
  ),
  rule(
    'through',
    'cannot be given with messages',
    ({ through, messages }) => !through || !messages?.length,
  ),
);
