/** Shorthands for workers on the wired client. */
import { numbered } from './service.ts';
import { pass, wiredClient } from './wired-client.ts';

/** A queue "q" with this many messages. `errors` has the messages of what `onError` was told. */
export async function open(count = 1, configuration = {}) {
  const service = await wiredClient(configuration);
  await service.add(...numbered(count));
  const errors = [];
  const onError = (error) => errors.push(error.message);
  const work = (handler, options = {}) =>
    service.deckard.work({ queue: 'q', leaseMs: 3000, onError, ...options }, handler);
  return { ...service, errors, onError, work };
}

/** Lets `ms` go by, stops the worker, and lets it finish. */
export async function stopAfter(ms: number, worker, options?) {
  await pass(ms);
  const stopping = worker.stop(options);
  await pass(60_000);
  return stopping;
}

export const never = () => new Promise(() => {});

export const untilAborted = (_, { signal }) =>
  new Promise((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
