import { engineDown } from '#core';

/** Wraps the next call of an engine's method, and that call only. `proceed` makes the real one. */
export function around(
  engine,
  method: string,
  wrapper: (proceed: () => Promise<unknown>) => unknown,
) {
  const real = engine[method];
  engine[method] = async function (...args) {
    engine[method] = real;
    return wrapper(() => real.apply(this, args));
  };
}

/** Something else happens just before the next call reaches the engine. */
export function justBefore(engine, method: string, interruption: () => Promise<unknown>) {
  around(engine, method, async (proceed) => {
    await interruption();
    return proceed();
  });
}

/** Something else happens after the engine has answered the next call, before the caller goes on. */
export function justAfter(engine, method: string, interruption: () => Promise<unknown>) {
  around(engine, method, async (proceed) => {
    const result = await proceed();
    await interruption();
    return result;
  });
}

const fail = () => Promise.reject(engineDown('storage', 'injected'));

export const failNext = (engine, method: string) => justBefore(engine, method, fail);
export const loseNextReply = (engine, method: string) => justAfter(engine, method, fail);
