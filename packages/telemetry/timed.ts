import { callAt, intercept } from '#core';

/** Called as a call begins. Returns what to call when it ends. */
export type Report = (path: string[], args: unknown[]) => (hasFailed: boolean) => void;

/** Stands in for an engine, and reports each call of it. */
export function timed<Engine extends object>(engine: Engine, report: Report): Engine {
  return intercept((path, args) => {
    // Every add asks this, and the process nearly always answers it without a call.
    if (path.at(-1) === 'hasRoomFor') return callAt(engine, path, args);
    const end = report(path, args);
    const result = callAt(engine, path, args);
    result.then(
      () => end(false),
      () => end(true),
    );
    return result;
  });
}

/** The queue or prefix of a call's first item. A port's method takes no other text bare, in first place. */
export function queueOf([first]: unknown[]): string | undefined {
  const item = (Array.isArray(first) ? first[0] : first) ?? {};
  const name =
    typeof item === 'string' ? item : (item.queue ?? item.from ?? item.prefix ?? item.name);
  return typeof name === 'string' ? name : undefined;
}
