/** Who may make which call, on which queues. */
import { ApiError, prefixOf } from '#contract';

export const RIGHTS = ['produce', 'consume', 'dlq', 'metrics', 'admin'] as const;
export type Right = (typeof RIGHTS)[number];

/** What a route needs: a right, any right at all, or nothing. */
export type Need = Right | 'any' | 'nothing';

export interface Caller {
  /** For the audit. */
  name: string;
  rights: readonly Right[];
  /** Omitted: every queue. */
  prefixes?: string[];
}

export const unrestricted = (name: string): Caller => ({ name, rights: ['admin'] });
export const NOBODY: Caller = { name: 'anonymous', rights: [] };

export function meets(rights: readonly Right[], need: Need): boolean {
  if (need === 'nothing') return true;
  return rights.some((right) => right === 'admin' || right === need || need === 'any');
}

export function requireRight({ rights }: Caller, need: Need): void {
  if (!meets(rights, need)) {
    throw new ApiError('permission_denied', `this token lacks the right "${need}"`);
  }
}

interface NamingQueues {
  queue?: string;
  queue_prefix?: string;
  to_queue?: string;
  messages?: { queue: string }[];
}

/** A request that names no queue reaches them all, so it is refused too. */
export function requirePrefixes({ prefixes }: Caller, request: object): void {
  if (prefixes === undefined) return;
  const [field] =
    namesIn(request).find(([, name]) => !name || !prefixes.includes(prefixOf(name))) ?? [];
  if (field === undefined) return;
  const message = `${field} must name a queue within this token's prefixes`;
  throw new ApiError('permission_denied', message, field);
}

export const firstQueueIn = (request: object): string | undefined => namesIn(request)[0]?.[1];

/** Beside `queue_prefix`, `queue` only narrows the request. */
function namesIn(request: NamingQueues): [field: string, name: string | undefined][] {
  const { messages, queue, queue_prefix, to_queue } = request;
  if (messages)
    return messages.map((message, index) => [`messages[${index}].queue`, message.queue]);
  if (queue_prefix === undefined) return [['queue', queue]];
  return [
    ['queue_prefix', queue_prefix],
    ['to_queue', to_queue ?? queue_prefix],
  ];
}
