/** 0 means unset. */
export interface Settings {
  maxElements: number;
}

export interface QueueSettings extends Settings {
  queue: string;
  /** Raised by every edit. The cache keeps the highest it has seen. */
  version: number;
}
