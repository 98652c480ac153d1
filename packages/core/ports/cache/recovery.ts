export interface RebuildStep {
  /** Ties the step to one loss of the cache, so that its cursor is not saved after another. */
  epoch: string;
  cursor: string | null;
}

/** How far the cache has been checked against storage. */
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

  /** Has the rebuild start over from `step`. Entries and their leases stay. */
  restartRebuild(step: RebuildStep): Promise<void>;

  /** Saves the patrol's position if it is `expected`, and returns the one now saved; at first ''. */
  swapPatrol(positions: { expected: string; next: string }): Promise<string>;

  /** Whether a release with an earlier key layout has left keys behind, or is still writing them. */
  hasOldKeys(): Promise<boolean>;

  /** Deletes some of those keys. Returns whether that was all. */
  deleteOldKeys(): Promise<boolean>;
}
