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
import type { Addition } from '../../ports/storage.ts';
import { erase } from '../counts.ts';
import { lettersAt, type Selected, select, withContents } from '../select.ts';
import type { Letter } from '../slots.ts';

type RedriveRequest = Request<'dlq/redrive'>;
type Result = 'redriven' | 'exists' | 'not_found';

export async function redrive(
  context: Context,
  request: RedriveRequest,
): Promise<Reply<'dlq/redrive'>> {
  const { letters, next, done } = await choose(context, request);
  const asked = request.positions ?? letters.map(({ position }) => position);
  const results = new Map(asked.map((position): [number, Result] => [position, 'not_found']));
  for (const part of chunksBySize(letters, REPLY_BUDGET_BYTES, ({ bytes }) => bytes)) {
    await requeue(context, request, part, results);
  }
  const skipped = [...results].flatMap(([position, why]) =>
    why === 'redriven' ? [] : [{ position, why }],
  );
  return { redriven: results.size - skipped.length, skipped, next, done };
}

async function choose(context: Context, request: RedriveRequest): Promise<Selected> {
  const { queue_prefix, positions } = request;
  const ledger = await context.storage.ledgers.read(queue_prefix);
  if (!positions) return select(context, ledger, request);
  const next = Math.min(ledger.tail, Math.max(0, ...positions));
  return { letters: await lettersAt(context, ledger, positions), next, done: true };
}

/** Into the queue first, and only then out of the log. */
async function requeue(
  context: Context,
  request: RedriveRequest,
  letters: Letter[],
  results: Map<number, Result>,
): Promise<void> {
  // Of several entries for one message, the first brings it back, and the others find it there.
  const firsts = new Map<string, [number, Addition]>();
  for (const [letter, content] of await withContents(context, request.queue_prefix, letters)) {
    const addition = toAddition(context, request, letter, content);
    if (!firsts.has(keyText(addition))) firsts.set(keyText(addition), [letter.position, addition]);
    results.set(letter.position, 'exists');
  }
  const additions = [...firsts.values()].map(([, addition]) => addition);
  const { created } = await store(context, additions);

  const moved = [...firsts.values()].flatMap(([position, each]) =>
    created.has(each) ? { ...each, position } : [],
  );
  note(context, 'REDRIVE', moved, ({ position }) => ({ position }));
  const back = moved.map(({ position }) => position);
  for (const position of back) results.set(position, 'redriven');
  if (back.length > 0) await erase(context, request.queue_prefix, back);
}

function toAddition(
  context: Context,
  { to_queue, spread_ms }: RedriveRequest,
  { record }: Letter,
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
    state: { ...state, ...firstState({ score: nowMs, delay_ms, breakpoint }, nowMs), ...history },
  };
}
