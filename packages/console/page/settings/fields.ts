/** What each setting is called, and how its value is shown and typed. */
import { formatDuration } from '#contract/durations';
import { formatSize, parseSize } from '#contract/sizes';
import { durationIn, grouped } from '../format.ts';
import type { Configuration } from '../service.ts';

export interface Field {
  name: Exclude<keyof Configuration, 'paused'>;
  label: string;
  /** A list is of the choices. */
  kind: 'count' | 'duration' | 'size' | string[];
  /** What holds if it is not set. */
  fallback: string;
}

const field = (
  name: Field['name'],
  label: string,
  kind: Field['kind'],
  fallback = 'none',
): Field => ({ name, label, kind, fallback });

export const QUEUE_FIELDS = [
  field('intervalMs', 'Wait after an ack', 'duration'),
  field('backoffMs', 'First wait after a nack', 'duration'),
  field('backoffMaxMs', 'Longest wait after a nack', 'duration', '1h'),
  field('maxAttempts', 'Most attempts', 'count'),
  field('onMaxAttempts', 'After the last attempt', ['dead_letter', 'park'], 'dead_letter'),
  field('maxInFlight', 'Most leased at once', 'count'),
  field('rateLimit', 'Most deliveries per window', 'count'),
  field('rateWindowMs', 'Rate window', 'duration', '1s'),
  field('maxElements', 'Most messages', 'count'),
];

export const PREFIX_FIELDS = [
  ...QUEUE_FIELDS,
  field('dlqMaxBytes', 'Size limit of dead letters', 'size', '1 GiB'),
  field(
    'dlqFullPolicy',
    'When dead letters reach it',
    ['hold', 'drop_newer', 'drop_older'],
    'hold',
  ),
  field('dlqRetainMs', 'Longest life of a dead letter', 'duration'),
  field('dlqSegmentEntries', 'Dead letters per segment', 'count', '1,000'),
];

/** '' if it is not set. */
export function shown({ name, kind }: Field, values?: Configuration): string {
  const value = values?.[name];
  if (!value) return '';
  if (typeof value === 'string') return value;
  if (kind === 'duration') return formatDuration(value);
  return kind === 'size' ? formatSize(value) : grouped(value);
}

/** As `edit-queue` takes it: an empty field, or 0, clears the setting. */
export function typed({ label, kind }: Field, text: string): number | string {
  if (Array.isArray(kind)) return text;
  if (/^\s*0?\s*$/.test(text)) return -1;
  if (kind === 'duration') return durationIn(text, label) || -1;
  const plain = text.trim().replace(/,(?=\d{3}\b)| bytes$/g, '');
  const value = kind === 'size' ? parseSize(plain) : /^\d+$/.test(plain) && Number(plain);
  if (!value)
    throw new Error(
      `${label} must be ${kind === 'size' ? 'a size such as 512 MiB' : 'a whole number'}`,
    );
  return value;
}
