import type { CallName } from '#contract';
import { hasCode } from './errors.ts';

const FIRST_PAUSE_MS = 200;
const MAX_PAUSE_MS = 5000;

const hasReceipt = (item: object): boolean => Boolean(Reflect.get(item, 'receipt'));
const allHaveReceipts = (request: object): boolean =>
  Reflect.get(request, 'messages').every(hasReceipt);

/** Whether a call may be sent again when it is not known to have failed. */
const IS_SAFE: Record<CallName | 'info', boolean | ((request: object) => boolean)> = {
  // An id that is there is updated, not added twice.
  add: true,
  import: true,
  // The first one's messages would stay hidden until their leases end.
  pull: false,
  // Without a receipt, a repeat could settle the next worker's delivery.
  ack: hasReceipt,
  nack: hasReceipt,
  'ack-batch': allHaveReceipts,
  'nack-batch': allHaveReceipts,
  extend: true,
  release: true,
  count: true,
  // These could take what has been added since.
  remove: false,
  purge: false,
  flush: false,
  'get-by-id': true,
  'list-queues': true,
  'list-messages': true,
  'edit-queue': true,
  'get-queue': true,
  info: true,
  'dlq/read': true,
  'dlq/list-logs': true,
  'dlq/stats': true,
  'dlq/delete': true,
  'dlq/delete-reader': true,
  // A repeat would meet the first one's lease, its closed token, or other entries.
  'dlq/open': false,
  'dlq/commit': (request) => !Reflect.get(request, 'close'),
  'dlq/redrive': false,
};

export function mayRetry(name: CallName | 'info', request: object, error: unknown): boolean {
  if (!hasCode(error, 'unavailable')) return false;
  const cause = error.cause as { code?: string; cause?: { code?: string } } | undefined;
  const refusal = cause?.code ?? cause?.cause?.code;
  const neverArrived = error.status === 429 || refusal === 'ECONNREFUSED';
  const rule = IS_SAFE[name];
  return neverArrived || (typeof rule === 'function' ? rule(request) : rule);
}

/** From half to all of a pause that doubles, so that clients that failed together part ways. */
export function backoffMs(failures: number): number {
  return Math.min(FIRST_PAUSE_MS * 2 ** (failures - 1), MAX_PAUSE_MS) * (0.5 + Math.random() / 2);
}
