/** Stands in for an engine, and reports each call of it. */

/** Their first argument is text, but no queue. */
const NOT_BY_QUEUE = new Set(['dueQueues', 'queueNames', 'nextRebuildStep', 'swapPatrol']);

/** Called as a call begins. Returns what to call when it ends. */
export type Report = (op: string, args: unknown[]) => (hasFailed: boolean) => void;

export function timed<Engine extends object>(engine: Engine, report: Report, path = ''): Engine {
  return new Proxy(engine, {
    get(_, name: string) {
      const member: unknown = Reflect.get(engine, name);
      if (typeof member === 'object' && member !== null) return timed(member, report, `${name}.`);
      if (typeof member !== 'function') return member;
      return (...args: unknown[]): unknown => {
        const end = report(path + name, args);
        const result: unknown = Reflect.apply(member, engine, args);
        Promise.resolve(result).then(
          () => end(false),
          () => end(true),
        );
        return result;
      };
    },
  });
}

/** The queue or prefix of a call's first item. */
export function queueOf(op: string, [first]: unknown[]): string | undefined {
  const item = (Array.isArray(first) ? first[0] : first) ?? {};
  const name =
    typeof item === 'string' ? item : (item.queue ?? item.from ?? item.prefix ?? item.name);
  return typeof name === 'string' && !NOT_BY_QUEUE.has(op) ? name : undefined;
}
