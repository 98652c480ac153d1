/** Plays API Gateway: turns an HTTP request into its event, and the result into a response. */
import { isUtf8 } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { bodyTooLarge, type GatewayEvent, type GatewayResult } from '#api';
import { LIMITS } from '#contract';

/**
 * Past the limit it rejects at once, and lets the rest drain so that the client sees the reply.
 * The parts are copied and not kept, since a body may come as millions of them.
 */
function readBody(request: IncomingMessage): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    if (Number(request.headers['content-length']) > LIMITS.bodyBytes) return reject(bodyTooLarge());
    let body = Buffer.alloc(0);
    let bytes = 0;
    request.on('data', (part: Buffer) => {
      if (bytes + part.length > LIMITS.bodyBytes) {
        request.removeAllListeners('data').resume();
        return reject(bodyTooLarge());
      }
      if (bytes + part.length > body.length) body = Buffer.concat([body], 2 * bytes + part.length);
      bytes += part.copy(body, bytes);
    });
    request.on('end', () => resolve(body.subarray(0, bytes)));
    request.on('error', reject);
  });
}

export async function toEvent(request: IncomingMessage): Promise<GatewayEvent> {
  const body = await readBody(request);
  const isText = isUtf8(body);
  const headers = Object.entries(request.headers).map(([name, value]) => [name, String(value)]);
  return {
    rawPath: request.url?.split('?', 1)[0],
    headers: Object.fromEntries(headers),
    body: body.toString(isText ? 'utf8' : 'base64'),
    isBase64Encoded: !isText,
    requestContext: {
      requestId: randomUUID(),
      stage: '$default',
      http: { method: request.method ?? '' },
    },
  };
}

export function respond(response: ServerResponse, result: GatewayResult): void {
  const body = Buffer.from(result.body);
  response.writeHead(result.statusCode, { ...result.headers, 'content-length': body.length });
  response.end(body);
}
