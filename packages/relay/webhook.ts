/** Posts each message to a URL, signed as Standard Webhooks has it. */
import { createHmac } from 'node:crypto';
import { httpEndpoint } from '#net/http-endpoint';
import { RunFailure } from './failure.ts';
import { MAX_ANSWER_BYTES, type Recipient } from './relay.ts';

const SECRET = /^(?:whsec_)?([A-Za-z0-9+/]{32,}={0,2})$/;
export const SECRET_FORM =
  'at least 24 random bytes in base64, such as `openssl rand -base64 32` gives, with or without whsec_ before them';

const BUSY_STATUSES = [429, 503];
const MIN_BUSY_MS = 1000;
const MAX_BUSY_MS = 3_600_000;

/** Undefined unless the secret has SECRET_FORM. */
export function signingKeyOf(secret: string): Buffer | undefined {
  const encoded = SECRET.exec(secret.trim())?.[1];
  return encoded ? Buffer.from(encoded, 'base64') : undefined;
}

/** `keyOf` is asked for each message, so that the secret can be rotated. With no key, nothing is signed. */
export function webhook(
  url: string,
  timeoutMs: number,
  keyOf: () => Promise<Buffer | undefined>,
): Recipient {
  const endpoint = httpEndpoint(url);
  return async ({ runId, body, signal }) => {
    const key = await keyOf();
    const timestamp = Math.floor(Date.now() / 1000);
    const signature =
      key && createHmac('sha256', key).update(`${runId}.${timestamp}.${body}`).digest('base64');
    const headers = {
      'content-type': 'application/json',
      'webhook-id': runId,
      'webhook-timestamp': timestamp,
      ...(signature && { 'webhook-signature': `v1,${signature}` }),
    };
    const reply = await endpoint.post(headers, body, timeoutMs, {
      signal,
      maxBytes: MAX_ANSWER_BYTES,
    });
    const { status } = reply;
    if (status >= 200 && status < 300) return reply.text;
    const waitMs = BUSY_STATUSES.includes(status)
      ? waitMsIn(reply.headers['retry-after'])
      : Number.NaN;
    const reason = `the URL answered with status ${status}`;
    if (!Number.isNaN(waitMs))
      return { afterMs: Math.min(Math.max(waitMs, MIN_BUSY_MS), MAX_BUSY_MS), reason };
    const hint = status >= 300 && status < 400 ? ', and the relay follows no redirect' : '';
    throw new RunFailure(`http_${status}`, reason + hint);
  };
}

/** The header holds seconds, or a date. NaN if it is neither. */
function waitMsIn(retryAfter = ''): number {
  if (/^\d+(\.\d+)?$/.test(retryAfter)) return 1000 * Number(retryAfter);
  // Date.parse finds a date in almost anything that holds a number.
  return /\d\d:\d\d/.test(retryAfter) ? Date.parse(retryAfter) - Date.now() : Number.NaN;
}
