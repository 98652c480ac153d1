/** One invocation of a function that a wake-up has started. */
export interface WokenWorker {
  id: string;
  wakeUpAtMs: number;
  concurrency: number;
  /** How long it counts as running from this call. */
  ttlMs: number;
  /** It holds nothing, so it stops running if a pull finds nothing. */
  isIdle: boolean;
}
