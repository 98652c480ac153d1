import { createHash, timingSafeEqual } from 'node:crypto';
import { ApiError } from '#contract';
import { type GatewayEvent, headerOf } from './events.ts';

/** Digests have one length, so comparing them gives away nothing of the token, not even that. */
const digest = (token: string): Buffer => createHash('sha256').update(token).digest();

export function requireBearer(event: GatewayEvent, token: string): void {
  const given = /^Bearer +(\S+)$/i.exec(headerOf(event, 'authorization') ?? '')?.[1];
  if (given === undefined) {
    throw new ApiError('unauthenticated', 'send the header "Authorization: Bearer <token>"');
  }
  if (!timingSafeEqual(digest(given), digest(token))) {
    throw new ApiError('unauthenticated', 'the bearer token is not valid');
  }
}
