/** The text that scripts are given and answer with: see lua/lib/text.lua. */
import type { SettleEffects } from '#core';

export const line = (...fields: (string | number)[]): string => fields.join('\t');

export const linesOf = (text = ''): string[] => (text === '' ? [] : text.split('\n'));

/** JSON keeps tabs and newlines out of users' text, and carries lone surrogates through UTF-8. */
export const optionalText = (text: string | null): string =>
  text === null ? '' : text === '' ? '""' : JSON.stringify(text);

export const effectsText = ({ outcome, label, queueLockMs, prefixLockMs }: SettleEffects): string =>
  line(outcome, label, queueLockMs, prefixLockMs);
