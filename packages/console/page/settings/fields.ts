/** How each setting's value is shown and typed. */
import { toSnakeCase } from '#client/camel-case';
import { formatDuration } from '#contract/durations';
import { type Configuration, type NamedSetting, SETTING_LIST } from '#contract/settings';
import { formatSize, parseSize } from '#contract/sizes';
import { durationIn, grouped } from '../format.ts';

export const PREFIX_FIELDS = SETTING_LIST.filter(({ kind }) => kind !== 'flag');
export const QUEUE_FIELDS = PREFIX_FIELDS.filter(({ prefixOnly }) => !prefixOnly);

function formatted({ kind }: NamedSetting, value: unknown): string {
  if (!value) return '';
  if (typeof value !== 'number') return String(value);
  if (kind === 'duration') return formatDuration(value);
  return kind === 'size' ? formatSize(value) : grouped(value);
}

/** The setting's value among `values`, as the client returns them, or '' if it is not set. */
export const shown = (field: NamedSetting, values: object = {}): string =>
  formatted(field, (toSnakeCase(values) as Configuration)[field.name]);

export const shownDefault = (field: NamedSetting): string =>
  formatted(field, field.default) || 'none';

/** Turns typed text into the value for `edit-queue`. An empty field, or 0, clears the setting. */
export function typed({ label, kind }: NamedSetting, text: string): number | string {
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
