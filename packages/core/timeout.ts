class TimeoutError extends Error {
  override readonly name = 'TimeoutError';
}

/** Makes its error only if it is needed: taking a stack costs more than a call to Redis. */
export function within<T>(ms: number, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => reject(new TimeoutError(`timed out after ${ms} ms`)), ms);
    work.then(resolve, reject).finally(() => clearTimeout(timer));
  });
}
