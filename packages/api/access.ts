/** Who may make which call, on which queues. */
import { ApiError } from '#contract';
import { prefixOf } from '#core';

export const RIGHTS = ['produce', 'consume', 'admin'] as const;
export type Right = (typeof RIGHTS)[number];

/** What a route needs: a right, any right at all, or nothing. */
export type Need = Right | 'any' | 'nothing';

export interface Caller {
  rights: readonly Right[];
  /** Omitted: every queue. */
  prefixes?: string[];
}

export const UNRESTRICTED: Caller = { rights: ['admin'] };
export const NOBODY: Caller = { rights: [] };

export function meets(rights: readonly Right[], need: Need): boolean {
  if (need === 'nothing') return true;
  return rights.some((right) => right === 'admin' || right === need || need === 'any');
}

export function requireRight({ rights }: Caller, need: Need): void {
  if (!meets(rights, need)) {
    throw new ApiError('permission_denied', `this token lacks the right "${need}"`);
  }
}

/** A request that names no queue reaches them all, so it is refused too. */
export function requirePrefixes({ prefixes }: Caller, request: object): void {
  if (prefixes === undefined) return;
  const { queue, messages } = request as { queue?: string; messages?: { queue: string }[] };
  const queues = messages?.map((message) => message.queue) ?? [queue];
  const index = queues.findIndex((name) => !name || !prefixes.includes(prefixOf(name)));
  if (index === -1) return;
  const field = messages ? `messages[${index}].queue` : 'queue';
  const message = `${field} must name a queue within this token's prefixes`;
  throw new ApiError('permission_denied', message, field);
}
