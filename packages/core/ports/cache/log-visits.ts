export interface LogVisit {
  prefix: string;
  /** Null forgets the log, if its visit is still the one that this replaces. */
  atMs: number | null;
  /** The time that `takeDueLogs` set, which this one replaces even if that is earlier. */
  replaces?: number;
}

/** When each dead-letter log next needs the housekeeper. */
export interface LogVisits {
  /** Brings each log's next visit forward to the time given. */
  scheduleLogs(visits: LogVisit[]): Promise<void>;

  /** The logs that are due a visit, up to `limit` from each shard. Each is due again in `retryMs`. */
  takeDueLogs(limit: number, retryMs: number): Promise<{ prefix: string; atMs: number }[]>;

  /** The first of the prefixes that have been scheduled as logs, up to `limit` from each shard. */
  logPrefixes(limit: number): Promise<string[]>;

  /** The queues that hold dying entries, or those of one prefix, among up to `limit` of each shard. */
  dyingQueues(limit: number, prefix?: string): Promise<string[]>;
}
