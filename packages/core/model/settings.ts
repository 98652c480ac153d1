import { type Changes, type Configuration, SETTING_NAMES, UNSET } from '#contract';

export const DEFAULT_RATE_WINDOW_MS = 1000;
export const DEFAULT_BACKOFF_MAX_MS = 3_600_000;

/** The settings that decide when a queue is next due. A change to a prefix's has to be spread. */
export const PLANNING_SETTINGS = [
  'max_elements',
  'max_in_flight',
  'rate_limit',
  'rate_window_ms',
] as const;

/** What settings belong to. A prefix's are the defaults of each of its queues. */
export interface Scope {
  level: 'queue' | 'prefix';
  name: string;
}

export interface Settings extends Scope {
  /** Raised by every edit, from 0 for none. The cache keeps the highest it has seen. */
  version: number;
  values: Configuration;
}

export function scopeOf({ queue, queue_prefix }: { queue?: string; queue_prefix?: string }): Scope {
  return queue === undefined
    ? { level: 'prefix', name: queue_prefix as string }
    : { level: 'queue', name: queue };
}

export const unsetSettings = ({ level, name }: Scope): Settings => ({
  level,
  name,
  version: 0,
  values: UNSET,
});

export const scopeText = ({ level, name }: Scope): string => `${level}#${name}`;

/** The new value of each setting that an edit changes. */
export function editsOf(changes: Changes): Partial<Configuration> {
  const edits = SETTING_NAMES.flatMap((name): [string, unknown][] => {
    const given = changes[name];
    if (given === undefined || given === 0) return [];
    if (typeof given !== 'number') return [[name, given === '' ? null : given]];
    return [[name, given < 0 ? 0 : Math.min(Math.ceil(given), Number.MAX_SAFE_INTEGER)]];
  });
  return Object.fromEntries(edits);
}

/** What binds a queue: each of its own settings, or else its prefix's. So either can pause. */
export function inherit(own: Configuration, defaults: Configuration): Configuration {
  const values = SETTING_NAMES.map((name) => [name, own[name] || defaults[name]]);
  return Object.fromEntries(values);
}
