import type { Reply, Request } from '#contract';
import { store } from '../../consistency/store.ts';
import { chunksBySize } from '../../lists.ts';
import { REPLY_BUDGET_BYTES } from '../../model/bounds.ts';
import { firstState, wholeMs } from '../../model/defaults.ts';
import { type Content, keyText, TOKEN_LENGTH } from '../../model/message.ts';
import { planOf } from '../../model/schedule.ts';
import { lastAckAtMs } from '../../model/state.ts';
import { note } from '../../notes.ts';
import type { Context } from '../../ports/context.ts';
import type { Ledger } from '../../ports/log-storage.ts';
import type { Addition } from '../../ports/storage.ts';
import { erase } from '../counts.ts';
import { laterMatches, lettersAt, type Selected, select, withContents } from '../select.ts';
import type { Letter } from '../slots.ts';

type RedriveRequest = Request<'dlq/redrive'>;
type Result = 'redriven' | Reply<'dlq/redrive'>['skipped'][number]['why'];

/** Scores this far apart keep a request's entries in order, and all within a millisecond. A double holds them exactly. */
const SCORE_STEP = 1 / 1024;

type Scored = Letter & { score: number };

export async function redrive(
  context: Context,
  request: RedriveRequest,
): Promise<Reply<'dlq/redrive'>> {
  const ledger = await context.storage.ledgers.read(request.queue_prefix);
  const { letters, next, done } = await choose(context, ledger, request);
  const asked = request.positions ?? letters.map(({ position }) => position);
  const results = new Map(asked.map((position): [number, Result] => [position, 'not_found']));
  // Of several entries for one message the newest brings it back, and the others stay.
  const keyOf = ({ record }: Letter): string =>
    keyText({ queue: request.to_queue ?? record.queue, id: record.id });
  const newest = new Map(letters.map((letter) => [keyOf(letter), letter]));
  if (!done && letters.length > 0) {
    for await (const later of laterMatches(context, ledger, { ...request, after: next }))
      newest.delete(keyOf(later));
  }
  for (const letter of letters)
    results.set(letter.position, newest.has(keyOf(letter)) ? 'exists' : 'superseded');

  const nowMs = context.now();
  const chosen = letters
    .filter((letter) => newest.get(keyOf(letter)) === letter)
    .map((letter, rank) => ({ ...letter, score: nowMs + rank * SCORE_STEP }));
  for (const part of chunksBySize(chosen, REPLY_BUDGET_BYTES, ({ bytes }) => bytes)) {
    await requeue(context, request, part, results);
  }
  const skipped = [...results].flatMap(([position, why]) =>
    why === 'redriven' ? [] : [{ position, why }],
  );
  return { redriven: results.size - skipped.length, skipped, next, done };
}

/** In the log's order. */
async function choose(
  context: Context,
  ledger: Ledger,
  request: RedriveRequest,
): Promise<Selected> {
  const { positions } = request;
  if (!positions) return select(context, ledger, request);
  const next = Math.min(ledger.tail, Math.max(0, ...positions));
  return {
    letters: await lettersAt(
      context,
      ledger,
      positions.toSorted((one, other) => one - other),
    ),
    next,
    done: true,
  };
}

/** Into the queue first, and only then out of the log. */
async function requeue(
  context: Context,
  request: RedriveRequest,
  letters: Scored[],
  results: Map<number, Result>,
): Promise<void> {
  for (const { position } of letters) results.set(position, 'not_found');
  const additions = (await withContents(context, request.queue_prefix, letters)).map(
    ([letter, content]) => ({
      ...toAddition(context, request, letter, content),
      position: letter.position,
    }),
  );
  const { created } = await store(context, additions);
  for (const each of additions)
    results.set(each.position, created.has(each) ? 'redriven' : 'exists');

  const moved = additions.filter((each) => created.has(each));
  note(context, 'REDRIVE', moved, ({ position }) => ({ position }));
  const back = moved.map(({ position }) => position);
  if (back.length > 0) await erase(context, request.queue_prefix, back);
}

function toAddition(
  context: Context,
  { to_queue, spread_ms }: RedriveRequest,
  { record, score }: Scored,
  content: Content,
): Addition {
  const { queue, id, addedAtMs, expiresAtMs, extras, state } = record;
  const { breakpoint, acks, nacks, nackedAtMs, lastReason } = state;
  const history = { acks, nacks, ackedAtMs: lastAckAtMs(state), nackedAtMs, lastReason };
  const key = { queue: to_queue ?? queue, id };
  const schedule = extras?.schedule?.given;
  const nowMs = context.now();
  const delay_ms = Math.floor(context.random() * wholeMs(spread_ms));
  return {
    ...key,
    generation: context.token(TOKEN_LENGTH),
    addedAtMs: nowMs,
    expiresAtMs: expiresAtMs && nowMs + (expiresAtMs - addedAtMs),
    onlyIfNew: true,
    forgets: true,
    content,
    extras: schedule ? { ...extras, schedule: planOf(schedule, keyText(key), nowMs) } : extras,
    // The old state comes first for the sake of a later release's fields.
    state: { ...state, ...firstState({ score, delay_ms, breakpoint }, nowMs), ...history },
  };
}
