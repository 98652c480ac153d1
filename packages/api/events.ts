/** Reads API Gateway's payloads 1.0 and 2.0 into one shape. */
import { isUtf8 } from 'node:buffer';
import { ApiError, LIMITS } from '#contract';

/** The parts of either payload that are used. */
export interface GatewayEvent {
  headers?: Record<string, string | undefined> | null;
  body?: string | null;
  isBase64Encoded?: boolean;
  requestContext: {
    requestId?: string;
    stage?: string;
    http?: { method: string };
    /** Payload 2.0 puts the authorizer's context under `lambda`. */
    authorizer?: {
      caller?: string;
      lambda?: { caller?: string } | null;
      iam?: { userArn?: string };
    } | null;
    identity?: { userArn?: string | null };
  };
  /** 1.0 */
  httpMethod?: string;
  path?: string;
  resource?: string;
  /** 2.0 */
  rawPath?: string;
  routeKey?: string;
}

export interface GatewayResult {
  statusCode: number;
  headers: Record<string, string>;
  body: string;
}

export function methodOf(event: GatewayEvent): string {
  return event.requestContext.http?.method ?? event.httpMethod ?? '';
}

/**
 * The readings of the path, best first. The route that the gateway matched is free of any stage or
 * base path, and is what it authorised. The path itself may or may not start with the stage.
 */
export function pathsOf(event: GatewayEvent): string[] {
  const matched = event.routeKey?.split(' ')[1] ?? event.resource;
  if (matched && !matched.includes('{')) return [matched];
  const path = event.rawPath ?? event.path ?? '';
  const stage = `/${event.requestContext.stage}`;
  return path.startsWith(`${stage}/`) ? [path, path.slice(stage.length)] : [path];
}

/** `name` is in lower case. REST APIs and `sam local` pass names on as the client spelled them. */
export function headerOf(
  { headers }: Pick<GatewayEvent, 'headers'>,
  name: string,
): string | undefined {
  return Object.entries(headers ?? {}).find(([given]) => given.toLowerCase() === name)?.[1];
}

export function bodyTooLarge(): ApiError {
  return new ApiError(
    'too_large',
    `the body is over the limit of ${LIMITS.bodyBytes / 2 ** 20} MiB`,
  );
}

export function bodyOf({ body, isBase64Encoded }: GatewayEvent): string {
  if (!body) return '';
  const content = isBase64Encoded ? Buffer.from(body, 'base64') : body;
  if (Buffer.byteLength(content) > LIMITS.bodyBytes) throw bodyTooLarge();
  if (typeof content === 'string') return content;
  if (!isUtf8(content)) throw new ApiError('invalid_argument', 'the body is not UTF-8 text');
  return content.toString();
}
