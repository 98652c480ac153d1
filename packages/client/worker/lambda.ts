import type { Connection } from '../connection.ts';
import { DeckardError } from '../errors.ts';
import { type NamesOf, refuseUnknown } from '../option-names.ts';
import { pause } from '../pause.ts';
import type { Bell } from './bell.ts';
import { bellIn, LEAVE_MS } from './bell.ts';
import { Invocation } from './invocation.ts';
import { type Handler, WORKER_OPTIONS, type WorkerOptions } from './options.ts';
import type { WorkerSummary } from './runner.ts';
import { HAND_BACK_MS, Worker } from './worker.ts';

const SCHEDULED_IDLE_MS = 2000;

/** Waiting any longer for what is due would cost more than another bell. */
const WOKEN_IDLE_MS = 200;

const SHORTEST_POLL_MS = 250;
const MAX_BELL_WAIT_MS = 1000;

/** Time kept back for Lambda to take the function's result. */
const RETURN_MS = 500;

export interface LambdaWorkerOptions extends WorkerOptions {
  /** How long a handler may need. None starts with less time left. Default: a quarter of the timeout. */
  handlerMs?: number;
}

const LAMBDA_WORKER_OPTIONS: NamesOf<LambdaWorkerOptions> = {
  ...WORKER_OPTIONS,
  handlerMs: true,
};

export type LambdaWorker = (
  event: unknown,
  context: { getRemainingTimeInMillis(): number },
) => Promise<WorkerSummary>;

/** Each invocation has a worker of its own, so a warm instance holds no lease and no place. */
export function lambdaWorker<Payload>(
  connection: Connection,
  lambdaOptions: LambdaWorkerOptions,
  handler: Handler<Payload>,
): LambdaWorker {
  refuseUnknown(lambdaOptions, LAMBDA_WORKER_OPTIONS);
  const { handlerMs, ...options } = lambdaOptions;
  return async (event, context) => {
    const bell = bellIn(event);
    const keptBackMs = HAND_BACK_MS + RETURN_MS + (bell ? LEAVE_MS : 0);
    if (bell?.waitMs) await pause(Math.min(bell.waitMs, MAX_BELL_WAIT_MS));
    const usableMs = context.getRemainingTimeInMillis() - keptBackMs;
    const graceMs = handlerMs ?? usableMs / 4;
    if (!(usableMs > graceMs)) {
      const message = `the function's timeout must be over handlerMs by ${keptBackMs} ms`;
      throw new DeckardError('invalid_argument', message, { field: 'handlerMs' });
    }
    const worker = new Worker(
      connection,
      bell ? wokenOptions(options, bell) : { stopIfIdleMs: SCHEDULED_IDLE_MS, ...options },
      handler,
      undefined,
      new Invocation(usableMs, bell),
    );
    const timer = setTimeout(() => worker.stop({ graceMs }).catch(() => {}), usableMs - graceMs);
    const summary = await worker.finished.finally(() => clearTimeout(timer));
    // Throwing makes the function's own error metric show the outage.
    if (!worker.hasPulled && !options.signal?.aborted)
      throw new DeckardError('unavailable', 'no pull was answered');
    return summary;
  };
}

/** The service rings for no work that a running worker has room for, so that worker must look within the window. */
function wokenOptions(options: WorkerOptions, { windowMs }: Bell): WorkerOptions {
  const { pollIntervalMs = Infinity, stopIfIdleMs = WOKEN_IDLE_MS } = options;
  return {
    ...options,
    stopIfIdleMs,
    pollIntervalMs: Math.min(pollIntervalMs, Math.max(windowMs, SHORTEST_POLL_MS)),
  };
}
