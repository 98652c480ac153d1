/** An import's bookmark names no queue, so it belongs to the prefixes of whoever first saved it. */
import { ApiError, type Request } from '#contract';
import type { Context } from '../ports/context.ts';

/** Undefined stands for every prefix. */
type Prefixes = string[] | undefined;

/** `deckard import` names a bookmark by a hash of its source, which only a holder of that can know. */
const UNGUESSABLE_NAME = /[0-9a-f]{64}$/;

/** The owner is stored as a bookmark of its own, which no request can name, as names hold no line break. */
const ownerKey = (name: string): { bookmark: string } => ({ bookmark: `owner\n${name}` });

function requireCover(mine: Prefixes, owner: string): void {
  const theirs: Prefixes = JSON.parse(owner).prefixes;
  if (mine && !theirs?.every((prefix) => mine.includes(prefix))) throw refusal();
}

/** Refuses a bookmark of other prefixes. One that has no owner becomes the caller's if it is to be saved. */
export async function claimBookmark(
  { storage }: Context,
  { name, place }: NonNullable<Request<'import'>['bookmark']>,
  prefixes: Prefixes,
): Promise<void> {
  const owner = await storage.readBookmark(ownerKey(name));
  if (owner !== undefined) return requireCover(prefixes, owner);
  // Version 0.1.0 stored no owner, so there only the name can show a right to the bookmark.
  const hasRight = prefixes === undefined || UNGUESSABLE_NAME.test(name);
  if (!hasRight && (await storage.readBookmark({ bookmark: name })) !== undefined) throw refusal();
  if (place === undefined) return;
  const claim = { ...ownerKey(name), place: JSON.stringify({ prefixes }) };
  requireCover(prefixes, (await storage.swapBookmark(claim)) as string);
}

const refusal = (): ApiError =>
  new ApiError(
    'permission_denied',
    "bookmark.name names a bookmark outside this token's prefixes",
    'bookmark.name',
  );
