/** Translates each of Deckard's documents into a message, a queue's limit, or a reason to leave it out. */
import { Binary } from 'mongodb';
import * as z from 'zod/mini';
import type { RequestOf } from '#client';
import { ApiError, type CallName, LIMITS, parseRequest, type Request } from '#contract';

export type Translation =
  | { kind: 'message'; message: RequestOf<'import'>['messages'][number] }
  | { kind: 'limit'; queue: string; maxElements: number }
  | { kind: 'expired' | 'nothing' }
  | { kind: 'rejected'; why: string };

/** Deckard gives a timeless message 100 years. */
const TIMELESS_BEYOND_MS = LIMITS.durationMs / 2;

const text = z.nullish(z.string());
const integer = z.nullish(z.number());
const any = z.nullable(z.object({ typeurl: z.string(), value: z.nullish(z.instanceof(Binary)) }));

/** Not z.record, which would drop a key `__proto__`. */
const mapOf = <Value>(value: z.ZodMiniType<Value>): z.ZodMiniType<Record<string, Value>> =>
  z.custom<Record<string, Value>>(
    (map) =>
      Object.getPrototypeOf(Object(map)) === Object.prototype &&
      Object.values(map as object).every((each) => value.safeParse(each).success),
  );

const messageDocument = z.object({
  queue: z.string(),
  id: z.string(),
  description: text,
  string_payload: text,
  metadata: z.nullish(mapOf(z.string())),
  payload: z.nullish(mapOf(any)),
  breakpoint: text,
  score: z.nullish(z.custom<number>((score) => typeof score === 'number' && !Number.isNaN(score))),
  expiry_date: z.nullish(z.date()),
  last_usage: z.nullish(z.date()),
  // The driver leaves a very long one as a Long.
  lock_ms: z.nullish(z.custom<number>((ms) => Number.isFinite(Number(ms)))),
  diagnostics: z.nullish(
    z.object({
      acks: integer,
      nacks: integer,
      consecutive_acks: integer,
      consecutive_nacks: integer,
    }),
  ),
});
type MessageDocument = z.output<typeof messageDocument>;

const configurationDocument = z.object({ _id: z.string(), max_elements: integer });

export function translate(document: unknown, nowMs: number): Translation {
  if (document instanceof Error) return { kind: 'rejected', why: document.message };
  const fields: object = Object(document);
  const isConfiguration = 'max_elements' in fields || Object.keys(fields).join() === '_id';
  try {
    return isConfiguration
      ? limitOf(configurationDocument.parse(fields))
      : messageOf(messageDocument.parse(fields), nowMs);
  } catch (error) {
    return { kind: 'rejected', why: explain(error, fields) };
  }
}

function limitOf({
  _id: queue,
  max_elements,
}: z.output<typeof configurationDocument>): Translation {
  if (!max_elements || max_elements < 0) return { kind: 'nothing' };
  check('edit-queue', { queue, configuration: { max_elements } });
  return { kind: 'limit', queue, maxElements: max_elements };
}

function messageOf(document: MessageDocument, nowMs: number): Translation {
  const { queue, id, description, string_payload, metadata, breakpoint, diagnostics } = document;
  const expiresAtMs = document.expiry_date?.getTime() ?? Infinity;
  if (expiresAtMs <= nowMs) return { kind: 'expired' };
  const usedAtMs = Math.max(0, document.last_usage?.getTime() ?? 0);
  const lockEndMs = ackLockEnd(document, usedAtMs);
  const message = {
    ...{ queue, id, description, string_payload, metadata, breakpoint, diagnostics },
    payload: payloadOf(document),
    score: scoreOf(document, lockEndMs),
    locked_until_ms: lockEndMs,
    expires_at_ms: expiresAtMs - nowMs > TIMELESS_BEYOND_MS ? 0 : expiresAtMs,
    used_at_ms: usedAtMs,
  };
  // It stays in snake_case, which the service takes as well.
  return {
    kind: 'message',
    message: check('import', { messages: [message] }).messages[0] as never,
  };
}

/** Returns 0 after a nack, because Deckard does not store when its lock began. */
function ackLockEnd({ lock_ms, diagnostics }: MessageDocument, ackedAtMs: number): number {
  const lockMs = Number(lock_ms);
  if (!(lockMs > 0) || diagnostics?.consecutive_nacks) return 0;
  return Math.min(ackedAtMs + lockMs, LIMITS.storedInteger);
}

/** Deckard stores -1 for a lock with no score: the score is then the lock's end after an ack, and 0 after a nack. */
function scoreOf({ score }: MessageDocument, lockEndMs: number): number | undefined {
  if (score === undefined || score === null) return undefined;
  return Math.min(score === -1 ? lockEndMs : Math.max(score, 0), LIMITS.maxScore);
}

function payloadOf({ payload }: MessageDocument): object | undefined {
  if (!payload) return undefined;
  return Object.fromEntries(
    Object.entries(payload).map(([key, any]) => [
      key,
      { type_url: any?.typeurl ?? '', value: any?.value?.toString('base64') ?? '' },
    ]),
  );
}

/** Checks by the service's own rules, so that one bad document cannot fail a batch. */
const check = <Name extends CallName>(name: Name, request: object): Request<Name> =>
  parseRequest(name, JSON.stringify(request));

/** Names a field of the document, and quotes nothing of it. */
function explain(error: unknown, fields: object): string {
  if (error instanceof ApiError)
    return error.message.replace(/^messages\[0\]\./, '').replace(/^messages\[0\]/, 'it');
  if (!(error instanceof z.core.$ZodError)) throw error;
  const field = String(error.issues[0]?.path[0]);
  return field in fields ? `${field} is not as Deckard stores it` : `it has no ${field}`;
}
