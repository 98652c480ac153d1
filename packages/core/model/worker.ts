/** One invocation of a function that a bell has started. */
export interface WokenWorker {
  id: string;
  bellAtMs: number;
  concurrency: number;
  /** How long its place lasts from this call. */
  placeMs: number;
  /** It holds nothing, so a pull that finds nothing gives up its place. */
  isIdle: boolean;
}
