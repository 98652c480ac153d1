/**
 * An export's cursor names the last record that storage looked at, which may be of a prefix that the
 * caller must not know of. So it leaves the service encrypted, under a key that storage keeps.
 */
import { createCipheriv, createDecipheriv, randomBytes } from 'node:crypto';
import { ApiError, type Reply, type Request } from '#contract';
import { type Context, call } from '#core';

const CIPHER = 'aes-256-gcm';
const [KEY_BYTES, NONCE_BYTES, TAG_BYTES] = [32, 12, 16];

/** No request can name it, as names hold no line break. */
const KEY_BOOKMARK = { bookmark: 'export\nkey' };

async function keyOf({ storage }: Context): Promise<Buffer> {
  const place = randomBytes(KEY_BYTES).toString('base64');
  const stored =
    (await storage.readBookmark(KEY_BOOKMARK)) ??
    ((await storage.swapBookmark({ ...KEY_BOOKMARK, place })) as string);
  return Buffer.from(stored, 'base64');
}

function seal(key: Buffer, part: string, cursor: string): string {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, key, nonce).setAAD(Buffer.from(part));
  return Buffer.concat([
    nonce,
    cipher.update(cursor),
    cipher.final(),
    cipher.getAuthTag(),
  ]).toString('base64url');
}

function unseal(key: Buffer, part: string, sealed: string): string {
  const bytes = Buffer.from(sealed, 'base64url');
  try {
    const decipher = createDecipheriv(CIPHER, key, bytes.subarray(0, NONCE_BYTES), {
      authTagLength: TAG_BYTES,
    })
      .setAAD(Buffer.from(part))
      .setAuthTag(bytes.subarray(-TAG_BYTES));
    return Buffer.concat([
      decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)),
      decipher.final(),
    ]).toString();
  } catch {
    throw new ApiError('invalid_argument', 'cursor is not one that this call returned', 'cursor');
  }
}

export async function exportSealed(
  context: Context,
  request: Request<'export'>,
): Promise<Reply<'export'>> {
  const { part, cursor } = request;
  const key = await keyOf(context);
  const reply = await call(context, 'export', {
    ...request,
    cursor: cursor && unseal(key, part, cursor),
  });
  return { ...reply, cursor: reply.cursor && seal(key, part, reply.cursor) };
}
