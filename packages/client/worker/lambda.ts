import type { Connection } from '../connection.ts';
import { DeckardError } from '../errors.ts';
import type { Handler, WorkerOptions } from './options.ts';
import type { WorkerSummary } from './runner.ts';
import { HAND_BACK_MS, Worker } from './worker.ts';

const DEFAULT_IDLE_MS = 2000;

/** Time kept back for Lambda to take the function's result. */
const RETURN_MS = 500;

export interface LambdaWorkerOptions extends WorkerOptions {
  /** How long a handler may need. None starts with less time left. Default: a quarter of the timeout. */
  handlerMs?: number;
}

export type LambdaWorker = (
  event: unknown,
  context: { getRemainingTimeInMillis(): number },
) => Promise<WorkerSummary>;

/** Each invocation has a worker of its own, so a warm instance remembers nothing. */
export function lambdaWorker<Payload>(
  connection: Connection,
  options: LambdaWorkerOptions,
  handler: Handler<Payload>,
): LambdaWorker {
  return async (_, context) => {
    const usableMs = context.getRemainingTimeInMillis() - HAND_BACK_MS - RETURN_MS;
    const graceMs = options.handlerMs ?? usableMs / 4;
    if (!(usableMs > graceMs)) {
      const message = `the function's timeout must be over handlerMs by ${HAND_BACK_MS + RETURN_MS} ms`;
      throw new DeckardError('invalid_argument', message, { field: 'handlerMs' });
    }
    const worker = new Worker(connection, { stopIfIdleMs: DEFAULT_IDLE_MS, ...options }, handler);
    const timer = setTimeout(() => worker.stop({ graceMs }).catch(() => {}), usableMs - graceMs);
    const summary = await worker.finished.finally(() => clearTimeout(timer));
    // Throwing makes the function's own error metric show the outage.
    if (!worker.hasPulled && !options.signal?.aborted)
      throw new DeckardError('unavailable', 'no pull was answered');
    return summary;
  };
}
