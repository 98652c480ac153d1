import type { ErrorCode } from '#contract';

/** The service's codes; `unsupported` if it is older than this client; and the others for a worker. */
export type DeckardErrorCode =
  ErrorCode | 'unsupported' | 'lease_lost' | 'handler_timeout' | 'handler_overdue';

export interface ErrorDetails {
  field?: string | null;
  status?: number | null;
  cause?: unknown;
  accepted?: number;
}

/** Shared by every copy of this module: a program may both import and require the package. */
const BRAND = Symbol.for('deckard-serverless.DeckardError');

export class DeckardError extends Error {
  static {
    Object.defineProperty(DeckardError.prototype, BRAND, { value: true });
  }

  static override [Symbol.hasInstance](value: unknown): boolean {
    // biome-ignore lint/complexity/noThisInStatic: for a subclass, `this` is that class.
    return this === DeckardError ? BRAND in Object(value) : super[Symbol.hasInstance](value);
  }

  override readonly name = 'DeckardError';
  readonly code: DeckardErrorCode;
  /** A path such as `messages[3].id`. */
  readonly field: string | null;
  /** The HTTP status, if there was an answer. */
  readonly status: number | null;
  /** For an add that was split: how many of its first messages are known to have gone in. */
  readonly accepted: number;

  constructor(code: DeckardErrorCode, message: string, details: ErrorDetails = {}) {
    super(message, details.cause === undefined ? undefined : { cause: details.cause });
    this.code = code;
    this.field = details.field ?? null;
    this.status = details.status ?? null;
    this.accepted = details.accepted ?? 0;
  }
}

export const invalidArgument = (field: string, message: string): DeckardError =>
  new DeckardError('invalid_argument', message, { field });

export function hasCode(error: unknown, ...codes: DeckardErrorCode[]): error is DeckardError {
  return error instanceof DeckardError && codes.includes(error.code);
}

export const isOutage = (error: unknown): boolean => hasCode(error, 'unavailable', 'internal');

/** A gateway also answers like this for a moment, while its routes, roles or tokens are being changed. */
export const isAccessRefusal = (error: unknown): boolean =>
  hasCode(error, 'unauthenticated', 'permission_denied', 'unknown_route');

export const ITEM_PATH = /messages\[(\d+)\]/;

type Fault = Pick<DeckardError, 'field' | 'message'>;

/** Makes a fault's index that of the caller's list, not of the request that carried a part of it. */
export function withIndexes({ field, message }: Fault, indexOf: (index: number) => number): Fault {
  const shift = (text: string): string =>
    text.replace(ITEM_PATH, (_, index) => `messages[${indexOf(Number(index))}]`);
  return { field: field && shift(field), message: shift(message) };
}

export function renumbered(
  error: unknown,
  indexOf: (index: number) => number,
  accepted = 0,
): unknown {
  if (!(error instanceof DeckardError)) return error;
  const { field, message } = withIndexes(error, indexOf);
  return new DeckardError(error.code, message, {
    field,
    status: error.status,
    cause: error.cause,
    accepted,
  });
}
