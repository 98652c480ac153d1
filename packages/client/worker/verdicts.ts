/** How a delivery is to be settled. */
import { DeckardError } from '../errors.ts';
import { toJson } from '../json.ts';
import type { SettleCall } from '../settle-batcher.ts';
import type { RequestOf } from '../types.ts';
import { reasonOf } from './reasons.ts';

type Settle = RequestOf<'ack'>;

export interface SettleOptions
  extends Pick<Settle, 'breakpoint' | 'reason' | 'lockQueueMs' | 'lockPrefixMs'> {}

export interface DeferOptions extends SettleOptions {
  /** How long until the message comes again. */
  afterMs?: number;
  /** Or when, by the service's clock. */
  atMs?: number | Date;
}

/** With no time, the message's schedule or the queue's settings decide. Failing those, `again` is at once and `retry` backs off. */
export interface RequeueOptions extends DeferOptions, Pick<Settle, 'score'> {}

export interface Verdict {
  call: SettleCall;
  fields: Omit<Settle, 'queue' | 'id' | 'receipt'>;
  /** Whether the worker's own backoff applies, should the queue have none. */
  backsOff?: boolean;
}

/** A deferral with no time at all would come straight back, again and again. */
const DEFAULT_DEFERRAL_MS = 1000;

const FIRST_BACKOFF_MS = 1000;
const MAX_BACKOFF_MS = 300_000;

/** The first retry is at once. Up to a fifth is taken off the others, as it is off a queue's backoff. */
export function retryDelayMs(attempt: number): number {
  if (attempt < 2) return 0;
  const fullMs = Math.min(FIRST_BACKOFF_MS * 2 ** (attempt - 2), MAX_BACKOFF_MS);
  return Math.ceil(fullMs * (1 - Math.random() / 5));
}

export const ON_RETURN = {
  again: { call: 'ack-batch', fields: {} },
  done: { call: 'ack-batch', fields: { removeMessage: true } },
} satisfies Record<string, Verdict>;

export const failure = (error: unknown): Verdict => ({
  call: 'nack-batch',
  fields: { reason: reasonOf(error) },
  backsOff: true,
});

/** The copy makes a value that JSON cannot carry throw here, in the handler that gave it. */
export function verdictOf(call: SettleCall, { reason, ...rest }: Verdict['fields']): Verdict {
  const fields = { ...rest, reason: reason === undefined ? undefined : reasonOf(reason ?? '') };
  return { call, fields: JSON.parse(toJson(fields)) };
}

export function requeue(call: SettleCall, options?: RequeueOptions): Verdict {
  if (typeof options === 'number') {
    const message = 'give the delay as { afterMs }, not as a bare number';
    throw new DeckardError('invalid_argument', message, { field: 'afterMs' });
  }
  const { afterMs, atMs, score, ...rest } = options ?? {};
  const lock = { lockMs: timeOf('afterMs', afterMs), lockUntilMs: timeOf('atMs', atMs) };
  if (lock.lockMs && lock.lockUntilMs)
    throw new DeckardError('invalid_argument', 'give afterMs or atMs, not both', { field: 'atMs' });
  // To the API 0 means "not given", so a score of 0 goes as -1.
  const verdict = verdictOf(call, { ...lock, ...rest, score: score === 0 ? -1 : score });
  return { ...verdict, backsOff: call === 'nack-batch' };
}

export function deferral(options?: DeferOptions): Verdict {
  const { call, fields } = requeue('release', options);
  const hasTime = fields.lockMs || fields.lockUntilMs || fields.lockQueueMs || fields.lockPrefixMs;
  return { call, fields: hasTime ? fields : { ...fields, lockMs: DEFAULT_DEFERRAL_MS } };
}

/** Text is taken, as the API takes it: a delay often comes from a header. 0 would mean "not given", so it goes as 1. */
function timeOf(field: string, given: unknown): number | undefined {
  if (given === undefined || given === null) return undefined;
  const isText = typeof given === 'string' && given.trim();
  const ms = isText || (field === 'atMs' && given instanceof Date) ? Number(given) : given;
  if (typeof ms === 'number' && Number.isFinite(ms)) return Math.max(ms, 1);
  throw new DeckardError('invalid_argument', `${field} must be a finite number`, { field });
}
