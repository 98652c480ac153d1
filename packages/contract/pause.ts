/** Waiting that a signal can end, for the client and the service alike. An early end makes no error, as it is the usual one. */

const listenersOf = new WeakMap<AbortSignal, Set<() => void>>();

/**
 * Returns a function that stops listening. All who wait on a signal share one listener, since Node
 * warns of a leak at eleven.
 */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (!signal) return () => {};
  const listeners = listenersOf.get(signal) ?? new Set();
  if (!listenersOf.has(signal)) {
    listenersOf.set(signal, listeners);
    signal.addEventListener('abort', () => {
      for (const each of listeners) each();
    });
  }
  listeners.add(listener);
  return () => listeners.delete(listener);
}

/** Resolves after `ms`, or as soon as one of the signals aborts. */
export function pause(ms: number, ...signals: (AbortSignal | undefined)[]): Promise<void> {
  if (signals.some((signal) => signal?.aborted)) return Promise.resolve();
  return new Promise((resolve) => {
    const end = (): void => {
      clearTimeout(timer);
      for (const stopListening of listening) stopListening();
      resolve();
    };
    const timer = setTimeout(end, ms);
    const listening = signals.map((signal) => onAbort(signal, end));
  });
}
