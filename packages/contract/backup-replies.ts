import * as z from 'zod/mini';
import {
  savedLetter,
  savedLog,
  savedMemory,
  savedMessage,
  savedSettings,
} from './backup-records.ts';
import { described } from './fields.ts';
import { cursor } from './replies.ts';

const unreadable = described(
  'Says of each stored record that is damaged, or of a later format, which it is.',
  z.array(z.string()),
);

export const exported = z.object({
  settings: z.array(savedSettings),
  messages: z.array(savedMessage),
  remembered: z.array(savedMemory),
  logs: z.array(savedLog),
  unreadable,
  cursor,
});

export const exportedLog = z.object({
  messages: z.array(savedLetter),
  unreadable,
  next: described('Pass it as the next after.', z.int()),
  last_position: described('The log has been read once next has reached this.', z.int()),
});

export const restored = z.object({
  settings: described('Queues and prefixes that gained a setting.', z.int()),
  messages: z.int(),
  remembered: z.int(),
  expired: described(
    'Messages and remembered ids whose time was up. The rest were there already.',
    z.int(),
  ),
});

export const restoredLog = z.object({
  positions: described('Those of the first messages. Send the others again.', z.array(z.int())),
  last_position: z.int(),
  readers: described('How many were created.', z.int()),
});
