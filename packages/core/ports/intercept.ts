/** Stand-ins for an engine, for whoever must see every call of it without knowing its methods. */

/** `path` leads from the engine to the method, as in `['slots', 'fill']`. */
export type Interceptor = (path: string[], args: unknown[]) => Promise<unknown>;

export function intercept<Engine>(handle: Interceptor, path: string[] = []): Engine {
  return new Proxy(() => {}, {
    // With a `then`, the stand-in would pass for a promise.
    get: (_, name: string) => (name === 'then' ? undefined : intercept(handle, [...path, name])),
    apply: (_, __, args) => handle(path, args),
  }) as Engine;
}

export function callAt(engine: object, path: string[], args: unknown[]): Promise<unknown> {
  const owner: object = path.slice(0, -1).reduce((part, name) => Reflect.get(part, name), engine);
  return Reflect.apply(Reflect.get(owner, path.at(-1) as string), owner, args);
}
