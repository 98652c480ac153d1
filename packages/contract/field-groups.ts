/** The groups of fields that several requests have. */
import * as z from 'zod/mini';
import * as field from './fields.ts';
import { fields, optional, rule } from './fields.ts';
import { type Changes, PREFIX_ONLY } from './settings.ts';

export const key = { queue: field.queue, id: field.id };

export const content = {
  payload: optional('Any JSON values, by key.', field.payload),
  string_payload: optional('Any text.', z.string()),
  metadata: optional('Strings, by key.', field.metadata),
  description: optional('Any text.', z.string()),
};

export const diagnostics = fields({
  acks: z.optional(field.counter),
  nacks: z.optional(field.counter),
  consecutive_acks: z.optional(field.counter),
  consecutive_nacks: z.optional(field.counter),
});

export interface Scoped {
  queue?: string;
  queue_prefix?: string;
}

export const scope = { queue: z.optional(field.queue), queue_prefix: z.optional(field.prefix) };
export const NOT_BOTH = rule<Scoped>(
  'queue_prefix',
  'cannot be given with queue',
  ({ queue, queue_prefix }) => queue === undefined || queue_prefix === undefined,
);
export const ONE_SCOPE = [
  rule<Scoped>(
    'queue',
    'is required, or queue_prefix in its place',
    ({ queue, queue_prefix }) => (queue ?? queue_prefix) !== undefined,
  ),
  NOT_BOTH,
];

export const settingsRules = [
  ...ONE_SCOPE,
  ...PREFIX_ONLY.map((name) =>
    rule<Scoped & { configuration?: Changes }>(
      `configuration.${name}`,
      'is a setting of a prefix: send queue_prefix in place of queue',
      ({ queue, configuration }) => queue === undefined || !configuration?.[name],
    ),
  ),
];
