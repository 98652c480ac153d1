import { canonicalSchedule, type Reply, type Request, type SiftedAdd } from '#contract';
import { batchesInTime } from '../budget.ts';
import { type Stored, store } from '../consistency/store.ts';
import { expiryOf, firstState, timingOf } from '../model/defaults.ts';
import { type Extras, keyText, TOKEN_LENGTH, toContent } from '../model/message.ts';
import { planOf } from '../model/schedule.ts';
import { INITIAL_STATE } from '../model/state.ts';
import { note } from '../notes.ts';
import type { Context } from '../ports/context.ts';
import type { Addition } from '../ports/storage.ts';
import { helpRebuildIfPossible } from '../recovery/rebuild.ts';

type NewMessage = Request<'add'>['messages'][number];

export async function add(context: Context, request: SiftedAdd): Promise<Reply<'add'>> {
  const { messages, if_exists, invalid = [] } = request;
  const additions = toAdditions(context, request);
  const { created, skipped } = await storeAll(context, [...additions.values()], (stored, isNew) =>
    note(context, 'INSERT_CACHE', stored, (addition) => ({
      reason: isNew(addition) ? undefined : addition.reschedule ? 'reschedule' : 'update',
      schedule: scheduleText(addition),
    })),
  );
  const isSkipped = (message: NewMessage): boolean =>
    skipped.has(additions.get(keyText(message)) as Addition);
  const others = messages.length - created.size;
  const skipped_count =
    if_exists === 'skip' ? others : skipped.size && messages.filter(isSkipped).length;
  return {
    created_count: created.size,
    updated_count: others - skipped_count,
    skipped_count,
    invalid,
  };
}

export async function runNow(
  context: Context,
  { queue, ids }: Request<'run-now'>,
): Promise<Reply<'run-now'>> {
  const change = {
    addedAtMs: context.now(),
    reschedule: { score: 0, lockedUntilMs: 0 },
    onlyIfLive: true,
    keepsAge: true,
  };
  const unused = { generation: '', expiresAtMs: null, content: {}, state: INITIAL_STATE };
  const additions = [...new Set(ids)].map((id): Addition => ({ queue, id, ...change, ...unused }));
  const { skipped } = await storeAll(context, additions, (woken) =>
    note(context, 'RUN_NOW', woken),
  );
  return { woken: additions.length - skipped.size, not_found: skipped.size };
}

/** A batch at a time, so that a failure leaves what has been stored reported. */
async function storeAll(
  context: Context,
  additions: Addition[],
  report: (stored: Addition[], isNew: (addition: Addition) => boolean) => void,
): Promise<Pick<Stored, 'created' | 'skipped'>> {
  const all = { created: new Set<Addition>(), skipped: new Set<Addition>(), recovered: true };
  let wasObstructed = false;
  for (const batch of batchesInTime(context, additions)) {
    const looksFirst = wasObstructed || batch[0]?.onlyIfNew;
    const { created, skipped, obstructed, recovered } = await store(context, batch, looksFirst);
    wasObstructed = obstructed.size > batch.length / 2;
    report(
      batch.filter((each) => !skipped.has(each)),
      (each) => created.has(each),
    );
    for (const each of created) all.created.add(each);
    for (const each of skipped) all.skipped.add(each);
    all.recovered &&= recovered;
  }
  if (!all.recovered) await helpRebuildIfPossible(context);
  return all;
}

/** One addition per message, by `keyText`: the same id again is folded in as the update that it would be. */
function toAdditions(
  context: Context,
  { messages, if_exists, if_missing }: Request<'add'>,
): Map<string, Addition> {
  const nowMs = context.now();
  const additions = new Map<string, Addition>();
  for (const message of messages) {
    const key = keyText(message);
    const earlier = additions.get(key);
    if (earlier && if_exists === 'skip') continue;
    const extras = extrasOf(message, nowMs);
    const plan = extras?.schedule;
    additions.set(key, {
      queue: message.queue,
      id: message.id,
      generation: context.token(TOKEN_LENGTH),
      addedAtMs: nowMs,
      expiresAtMs: expiryOf(message, nowMs),
      content: toContent(message, earlier?.content),
      extras: extras ? { ...earlier?.extras, ...extras } : earlier?.extras,
      reschedule: message.reschedule ? timingOf(message, nowMs, plan) : earlier?.reschedule,
      state: earlier?.state ?? firstState(message, nowMs, plan),
      onlyIfNew: if_exists === 'skip',
      onlyIfLive: if_missing === 'skip',
      forgets: message.reschedule || earlier?.forgets,
    });
  }
  return additions;
}

function extrasOf(message: NewMessage, nowMs: number): Extras | undefined {
  if (!message.schedule) return undefined;
  const given = canonicalSchedule(message.schedule);
  const schedule = given && planOf(given, keyText(message), nowMs);
  if (!schedule || !message.reschedule) return { schedule };
  return { schedule, askedSlot: { atMs: schedule.firstAtMs, slotOf: schedule.key } };
}

const scheduleText = ({ extras }: Addition): string | undefined =>
  extras?.schedule === undefined ? undefined : JSON.stringify(extras.schedule?.given ?? {});
