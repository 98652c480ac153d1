/** A note in storage that the cache has missed writes, from a request that could not reach it to say so. */
import { TOKEN_LENGTH } from '../model/message.ts';
import type { Context } from '../ports/context.ts';

/** No request can name this bookmark, since it holds a control character. */
const REQUEST = { bookmark: '\trecheck' };

export function requestRecheck({ storage, token }: Context): Promise<void> {
  return storage.saveBookmark({ ...REQUEST, place: token(TOKEN_LENGTH) });
}

export async function takeRecheckRequest({ cache, storage }: Context): Promise<void> {
  const request = await storage.readBookmark(REQUEST);
  if (!request) return;
  await cache.recovery.recheck({ evenIfUnderWay: true });
  await storage.swapBookmark({ ...REQUEST, place: '' }, request);
}
