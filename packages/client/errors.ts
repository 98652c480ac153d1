import type { ErrorCode } from '#contract';

/** The service's codes, and `unsupported` for a service that lacks what was asked for. */
export type DeckardErrorCode = ErrorCode | 'unsupported';

export class DeckardError extends Error {
  override readonly name = 'DeckardError';
  readonly code: DeckardErrorCode;
  /** A path such as `messages[3].id`. */
  readonly field: string | null;

  constructor(
    code: DeckardErrorCode,
    message: string,
    { field = null, cause }: { field?: string | null; cause?: unknown } = {},
  ) {
    super(message, cause === undefined ? undefined : { cause });
    this.code = code;
    this.field = field;
  }
}

export function hasCode(error: unknown, code: DeckardErrorCode): error is DeckardError {
  return error instanceof DeckardError && error.code === code;
}
