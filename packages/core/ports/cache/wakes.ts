import type { Scope } from '../../model/settings.ts';
import type { WokenWorker } from '../../model/worker.ts';

/** A queue or a prefix whose workers are woken. No queue belongs to two. */
export interface WakeTarget extends Scope {
  maxWorkers: number;
  windowMs: number;
}

/** Starts one worker. It carries no message. */
export interface Bell {
  target: WakeTarget;
  /** By the cache's clock. The worker hands it back, to say which bell it answers. */
  dueAtMs: number;
  delaySeconds: number;
  /** What is left after the delay, for the worker to wait out. */
  waitMs: number;
}

/** What a cache is given to wake workers. Any of its steps may ring, before it returns. */
export interface Waking {
  targets: WakeTarget[];
  /** Never fails, and takes little time. A bell that is lost is made up for. */
  ring(bells: Bell[]): Promise<void>;
}

/** Without a target, none of these costs anything. */
export interface Wakes {
  /** Rings for what no step has: after a lost bell, a crashed worker, or a time that was too far off. */
  ringForOverdue(prefix?: string): Promise<void>;

  /** Gives up the worker's place among those of this queue or prefix. */
  leave(queue: string, worker: WokenWorker): Promise<void>;

  /** For each target, since when it has had deliverable work and no worker. */
  unanswered(): Promise<{ name: string; sinceMs: number | null }[]>;
}
