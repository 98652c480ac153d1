import { type Changes, type Configuration, prefixOf, SETTING_NAMES, UNSET } from '#contract';

/** What settings belong to. A prefix's are the defaults of each of its queues. */
export interface Scope {
  level: 'queue' | 'prefix';
  name: string;
}

export interface Settings extends Scope {
  /**
   * 0 for none. The first edit sets it to the time, so that it outranks those of a row that was deleted,
   * and every edit raises it. The cache keeps the highest it has seen.
   */
  version: number;
  /** Absent if there are none, or the first release stored them. */
  editedAtMs?: number;
  values: Configuration;
  /** When a purge last voided the remembered ids. Each raises it, whatever the clock says. */
  purgedAtMs?: number;
  /** The end of a lock that is long enough to be worth keeping through the loss of the cache. */
  lockedUntilMs?: number;
  /** Those of a later release, which the cache must still be given. */
  unknown?: Record<string, unknown>;
}

/** The columns that an edit sets. */
export type Edits = Partial<Configuration> & { purged_at?: number; locked_until?: number };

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

export const covers = ({ level, name }: Scope, queue: string): boolean =>
  name === (level === 'prefix' ? prefixOf(queue) : queue);

/** A queue's own scope, and then its prefix's. */
export const scopesOver = (queue: string): [Scope, Scope] => [
  { level: 'queue', name: queue },
  { level: 'prefix', name: prefixOf(queue) },
];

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
