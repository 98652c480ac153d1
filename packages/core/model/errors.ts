import type { MessageKey } from './message.ts';

/** The outcome is unknown, and trying again may work. */
export class UnavailableError extends Error {
  override readonly name = 'UnavailableError';
  /** For the log only: it may name an address. Never a payload or a secret. */
  readonly detail: string;

  constructor(message: string, detail = '') {
    super(message);
    this.detail = detail;
  }
}

export function engineDown(engine: 'cache' | 'storage', detail: string): UnavailableError {
  return new UnavailableError(`the ${engine} is unavailable`, detail);
}

export const CACHE_IS_FULL =
  'the cache is full, and takes no more messages until some are removed or it is given more memory';

export function contended(what = 'a message'): UnavailableError {
  return new UnavailableError(`${what} kept changing while this request worked on it`);
}

/** Stands in for a record that is damaged or of a later format, so that it stops no other. */
export class UnreadableRecord extends Error {
  override readonly name = 'UnreadableRecord';
  /** As much as is known; `location` is the engine's own key for the record. */
  readonly where: Partial<MessageKey> & { location?: string };

  constructor(reason: string, where: UnreadableRecord['where']) {
    super(`a stored record cannot be read: ${reason}`);
    this.where = where;
  }
}

/** For an export, which must say what it has left out. */
export function nameUnreadable({
  where: { queue, id, location },
  message,
}: UnreadableRecord): string {
  return `${JSON.stringify(id === undefined ? location : { queue, id })}: ${message}`;
}

export type Found<T> = T | undefined | UnreadableRecord;

export function readable<T>(found: Found<T>): T | undefined {
  return found instanceof UnreadableRecord ? undefined : found;
}

/** For a caller that cannot pass the record over. */
export function orThrow<T>(found: T | UnreadableRecord): T {
  if (found instanceof UnreadableRecord) throw found;
  return found;
}

/** What may be logged about an error. */
export function describeError(error: unknown): Record<string, unknown> {
  if (error instanceof UnavailableError) return { error: error.message, detail: error.detail };
  if (error instanceof UnreadableRecord) return { error: error.message, ...error.where };
  if (!(error instanceof Error)) return { error: typeof error };
  // An unforeseen message may quote anything, as JSON.parse's does. The frames cannot.
  const frames = error.stack?.split('\n').filter((line) => /^ {4}at /.test(line));
  return { error: error.name, stack: frames?.map((frame) => frame.trim()) };
}
