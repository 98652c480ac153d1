import { useEffect, useRef, useState } from 'preact/hooks';
import { isOutage } from '#client/errors';

export const POLL_MS = 5000;

export interface Loaded<T> {
  /** The last that loaded, also while a later try fails. */
  value?: T;
  error?: unknown;
  atMs?: number;
}

/** `before` is what it last gave. */
type Load<T> = (signal: AbortSignal, before: T | undefined, isRefresh: boolean) => Promise<T>;

interface Reloading<T> {
  /** Polls, but never in a hidden tab, since each call is billed. */
  everyMs?: number | ((value: T) => number);
  /** Loads again when this changes. The last value stays on view meanwhile. */
  version?: string;
}

const refreshes = new EventTarget();

/** Loads all that is on view again. */
export const refresh = (): void => void refreshes.dispatchEvent(new Event('refresh'));

/** Loads whenever `subject` changes, on a refresh, and again and again through an outage. */
export function useLoaded<T>(
  subject: unknown,
  load: Load<T>,
  { everyMs, version }: Reloading<T> = {},
): Loaded<T> {
  const key = JSON.stringify([subject]);
  const [state, setState] = useState<Loaded<T> & { key?: string }>({});
  const current = useRef({ load, version, catchUp: () => {} });
  Object.assign(current.current, { load, version });

  useEffect(() => {
    let underWay: AbortController | undefined;
    let timer: ReturnType<typeof setTimeout> | undefined;
    let isDue = false;
    let latest: T | undefined;
    let loadedVersion: string | undefined;

    function cancel(): void {
      underWay?.abort();
      underWay = undefined;
      clearTimeout(timer);
    }

    async function run(isRefresh = false): Promise<void> {
      cancel();
      isDue = document.hidden;
      if (isDue) return;
      underWay = new AbortController();
      loadedVersion = current.current.version;
      const pauseMs = await loadOnce(underWay.signal, isRefresh);
      if (pauseMs === 'cancelled') return;
      underWay = undefined;
      if (pauseMs) timer = setTimeout(run, pauseMs);
      catchUp();
    }

    /** Returns how long to wait for the next. */
    async function loadOnce(
      signal: AbortSignal,
      isRefresh: boolean,
    ): Promise<number | undefined | 'cancelled'> {
      try {
        const value = await current.current.load(signal, latest, isRefresh);
        signal.throwIfAborted();
        latest = value;
        setState({ key, value, atMs: Date.now() });
        return typeof everyMs === 'function' ? everyMs(value) : everyMs;
      } catch (error) {
        if (signal.aborted) return 'cancelled';
        setState((before) => ({ ...(before.key === key && before), key, error }));
        return everyMs || isOutage(error) ? POLL_MS : undefined;
      }
    }

    // A load that is under way goes on, or a slow one would never end while the version keeps changing.
    function catchUp(): void {
      if (!underWay && loadedVersion !== current.current.version) void run();
    }

    const mounted = new AbortController();
    current.current.catchUp = catchUp;
    refreshes.addEventListener('refresh', () => run(true), { signal: mounted.signal });
    document.addEventListener('visibilitychange', () => isDue && run(), { signal: mounted.signal });
    void run();
    return () => {
      mounted.abort();
      cancel();
    };
  }, [key]);
  useEffect(() => current.current.catchUp(), [version]);

  return state.key === key ? state : {};
}
