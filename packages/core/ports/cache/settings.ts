import type { Settings } from '../../model/settings.ts';

/** The copy of the settings that pulls and settles enforce. */
export interface CachedSettings {
  /** Keeps the highest version of each. A prefix whose limits have changed must then be replanned. */
  configure(settings: Settings[]): Promise<void>;

  /** Deletes each, unless the cache holds another version. */
  forgetSettings(settings: Settings[]): Promise<void>;

  /** Up to `limit` from each shard. */
  prefixesToReplan(limit: number): Promise<string[]>;

  /** Works out afresh when some more of a prefix's queues are due. Returns whether that was all. */
  replan(prefix: string): Promise<boolean>;
}
