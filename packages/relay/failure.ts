/** A run that failed at the recipient. The worker sends `code` as the nack's reason code. */
export class RunFailure extends Error {
  readonly code: unknown;

  constructor(code: unknown, message: string) {
    super(message);
    this.code = code;
  }
}
