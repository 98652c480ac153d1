export { CALL_NAMES, CALLS, type CallName, type Reply, type Request } from './calls.ts';
export { ApiError, ERROR_STATUS, type ErrorCode } from './errors.ts';
export { LIMITS } from './limits.ts';
export { parseRequest } from './parse.ts';
export type { ErrorReply, Failure, Health, Info, Message } from './replies.ts';
