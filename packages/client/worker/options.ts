import { DeckardError } from '../errors.ts';
import { fromEnvironment, withDefaults } from '../options.ts';
import type { Delivery, RequestOf } from '../types.ts';
import type { Job } from './job.ts';

export type Handler<Payload> = (message: Delivery<Payload>, job: Job) => unknown;

export interface WorkerOptions
  extends Pick<RequestOf<'pull'>, 'minScore' | 'maxScore' | 'scoreFilter'> {
  /** One of these two. Default: DECKARD_QUEUE or DECKARD_QUEUE_PREFIX. */
  queue?: string;
  queuePrefix?: string;
  /** Handlers at once. Default 10. */
  concurrency?: number;
  /** How long a crash hides a message. It is extended while a handler runs. Default 60,000. */
  leaseMs?: number;
  /** The longest sleep while idle, and so the longest that an add goes unseen. Default 2,000. */
  pollIntervalMs?: number;
  /** Stops by itself once it holds nothing, and nothing is due within this long. */
  stopIfIdleMs?: number;
  /** Stops it, as `stop()` does. */
  signal?: AbortSignal;
  /** Told of each handler that throws and each request that fails. Default: a line on standard error. */
  onError?(error: unknown, message?: { queue: string; id: string }): void;
}

const DEFAULTS = { concurrency: 10, leaseMs: 60_000, pollIntervalMs: 2000 };

export type WorkerSettings = WorkerOptions & typeof DEFAULTS;

export function settingsOf(options: WorkerOptions): WorkerSettings {
  const isNamed = (options.queue ?? options.queuePrefix) !== undefined;
  const { queue, queuePrefix } = isNamed
    ? options
    : {
        queue: fromEnvironment('DECKARD_QUEUE'),
        queuePrefix: fromEnvironment('DECKARD_QUEUE_PREFIX'),
      };
  if ((queue === undefined) === (queuePrefix === undefined)) {
    throw new DeckardError('invalid_argument', 'a worker needs either a queue or a queuePrefix', {
      field: 'queue',
    });
  }
  return withDefaults({ ...options, queue, queuePrefix }, DEFAULTS);
}

export function printError(error: unknown, message?: { queue: string; id: string }): void {
  const text = error instanceof Error ? error.message : String(error);
  console.error(
    `deckard: ${JSON.stringify({ error: text, queue: message?.queue, id: message?.id })}`,
  );
}
