export { onAbort, pause } from '#contract/pause';

/** For durations: unlike `Date.now()`, it does not jump when the machine's time is corrected. */
export const steadyNowMs = (): number => performance.now();

/** Rejects once `signal` aborts, for work that cannot take a signal itself. */
export function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    signal.addEventListener('abort', () => reject(signal.reason));
    work.then(resolve, reject);
  });
}
