import { useEffect, useState } from 'preact/hooks';

export const POLL_MS = 5000;

export interface Loaded<T> {
  /** The last that loaded, also while a later try fails. */
  value?: T;
  error?: unknown;
  atMs?: number;
}

const refreshes = new EventTarget();

/** Loads all that is on view again. */
export const refresh = (): void => void refreshes.dispatchEvent(new Event('refresh'));

/**
 * Loads whenever `subject` changes, and on a refresh. With `everyMs` it polls too, but never in a
 * hidden tab, since each call is billed.
 */
export function useLoaded<T>(
  subject: unknown,
  load: (signal: AbortSignal) => Promise<T>,
  everyMs?: number | ((value: T) => number),
): Loaded<T> {
  const key = JSON.stringify(subject);
  const [state, setState] = useState<Loaded<T> & { key?: string }>({});

  useEffect(() => {
    let latest = new AbortController();
    let timer: ReturnType<typeof setTimeout> | undefined;
    let isDue = false;
    let pauseMs = everyMs && POLL_MS;

    function cancel(): void {
      latest.abort();
      clearTimeout(timer);
    }

    async function run(): Promise<void> {
      cancel();
      isDue = document.hidden;
      if (isDue) return;
      latest = new AbortController();
      const { signal } = latest;
      try {
        const value = await load(signal);
        signal.throwIfAborted();
        setState({ key, value, atMs: Date.now() });
        pauseMs = typeof everyMs === 'function' ? everyMs(value) : everyMs;
      } catch (error) {
        if (signal.aborted) return;
        setState((before) => ({ ...(before.key === key && before), key, error }));
      }
      if (pauseMs) timer = setTimeout(run, pauseMs);
    }

    const mounted = new AbortController();
    refreshes.addEventListener('refresh', run, { signal: mounted.signal });
    document.addEventListener('visibilitychange', () => isDue && run(), { signal: mounted.signal });
    void run();
    return () => {
      mounted.abort();
      cancel();
    };
  }, [key]);

  return state.key === key ? state : {};
}
