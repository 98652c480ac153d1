import { ApiError, ERROR_STATUS, type ErrorCode, type ErrorReply } from '#contract';
import { describeError, type Log, UnavailableError, UnreadableRecord } from '#core';
import type { GatewayResult } from './events.ts';

const HEADERS_BY_CODE: Partial<Record<ErrorCode, Record<string, string>>> = {
  unauthenticated: { 'www-authenticate': 'Bearer' },
  unavailable: { 'retry-after': '1' },
};

export function textReply(body: string, type: string, statusCode = 200): GatewayResult {
  const headers = {
    'content-type': type,
    'cache-control': 'no-store',
    'x-content-type-options': 'nosniff',
  };
  return { statusCode, headers, body };
}

export function jsonReply(body: object, statusCode = 200): GatewayResult {
  return textReply(JSON.stringify(body), 'application/json; charset=utf-8', statusCode);
}

export function errorReply({ code, message, field }: ApiError, extra: object = {}): GatewayResult {
  const body: ErrorReply = { ...extra, error: { code, message, field } };
  const reply = jsonReply(body, ERROR_STATUS[code]);
  Object.assign(reply.headers, HEADERS_BY_CODE[code]);
  return reply;
}

/** Logs what went wrong, and keeps the particulars out of the reply. */
export function failureReply(error: unknown, log: Log): GatewayResult {
  if (error instanceof ApiError) return errorReply(error);
  if (error instanceof UnavailableError) {
    log.warn('A request could not be completed', describeError(error));
    return errorReply(new ApiError('unavailable', `${error.message}; the outcome is unknown`));
  }
  log.error('A request failed', describeError(error));
  const cause = error instanceof UnreadableRecord ? error.message : 'internal error';
  return errorReply(new ApiError('internal', `${cause}; the log has the details`));
}
