export interface RebuildStep {
  /** Ties the step to one loss of the cache, so that its cursor is not saved after another. */
  epoch: string;
  cursor: string | null;
}

export interface CacheStatus {
  recovered: boolean;
  /** Of all messages. */
  count: number;
  /** When the last rebuild ended; 0 if none has. */
  rebuiltAtMs: number;
  /** The patrol's position. */
  patrol: string;
  /** Stands for all that has been written so far. It changes only if something has. */
  mark: string;
}

/**
 * How far the cache has been checked against storage. A cache that finds that it has lost writes of
 * this process, or that its keys disagree, starts a recheck by itself.
 */
export interface Recovery {
  /**
   * Where the rebuild stands, starting one under `freshEpoch` if the cache has lost its marker. With
   * `claimMs`, callers who also claim are told `busy` for that long, or until the step is finished.
   */
  nextRebuildStep(claim: {
    freshEpoch: string;
    claimMs: number;
  }): Promise<RebuildStep | 'busy' | 'done'>;

  /** Moves the cursor, if it still stands at `step`. Null ends the rebuild. */
  finishRebuildStep(step: RebuildStep, cursor: string | null): Promise<void>;

  /** Starts a rebuild from the cursor '', in which entries and their leases stay. */
  recheck(when: { evenIfUnderWay: boolean }): Promise<void>;

  /** With the `mark` that it last returned, or '', it starts a recheck if that mark has been lost. */
  status(shown: { mark?: string }): Promise<CacheStatus>;

  /** Whether these queues' keys agree with each other. If not, it empties those, and starts a recheck. */
  checkKeys(queues: string[]): Promise<boolean>;

  /** Redis's own name for it, if it tells. */
  evictionPolicy(): Promise<string | undefined>;

  /** Saves the patrol's position if it is `expected`, and returns the one now saved; at first ''. */
  swapPatrol(positions: { expected: string; next: string }): Promise<string>;

  /** Whether a release with an earlier key layout has left keys behind, or is still writing them. */
  hasOldKeys(): Promise<boolean>;

  /** Deletes some of those keys. Returns whether that was all. */
  deleteOldKeys(): Promise<boolean>;
}
