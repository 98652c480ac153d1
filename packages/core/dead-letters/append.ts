/**
 * Writers reserve positions with one atomic add and then write them all at once, so neither a batch
 * nor many writers at once take a round trip per entry.
 */
import { sumOf, zip } from '../lists.ts';
import type { MessageRecord, StoredMessage } from '../model/message.ts';
import { replyBytes } from '../model/reply.ts';
import { count } from '../notes.ts';
import type { Context } from '../ports/context.ts';
import type { Ledger } from '../ports/log-storage.ts';
import { type LogRules, storedBytes } from './ledger.ts';
import { makeRoom } from './trim.ts';
import { readRules, scheduleVisit } from './update.ts';

const MAX_ROUNDS = 8;

/** Few enough to be written well within the time that readers wait for a reserved position. */
export const APPENDS_AT_ONCE = 200;

/** The entry's position; or it was discarded, as the policy says; or it must wait. */
export type Placement = number | 'dropped' | 'held';

/** Takes messages whose state tells how they died. */
export async function append(
  context: Context,
  prefix: string,
  messages: StoredMessage[],
): Promise<Placement[]> {
  const [rules, first] = await Promise.all([
    readRules(context, prefix),
    context.storage.ledgers.read(prefix),
  ]);
  const placements = new Map<StoredMessage, Placement>();
  let ledger = first;
  let mustMakeRoom = false;
  for (let round = 0; round < MAX_ROUNDS && placements.size < messages.length; round++) {
    const waiting = messages.filter((message) => !placements.has(message));
    const { admitted, refused } = admit(waiting, ledger, rules);
    const dropped = rules.whenFull === 'hold' ? [] : refused;
    if (admitted.length + dropped.length === 0) break;

    const bytes = sumOf(admitted, sizeOf);
    const isLimited = rules.whenFull !== 'drop_older' && bytes > 0;
    const spareBytes = isLimited ? rules.maxBytes - storedBytes(ledger) - bytes : Infinity;
    const reserved = await context.storage.ledgers.reserve(prefix, {
      positions: admitted.length,
      bytes,
      refused: dropped.length,
      atMs: admitted.length > 0 ? context.now() : ledger.appendedAtMs,
      ifReservedAtMost: Math.min(ledger.reservedBytes + spareBytes, Number.MAX_SAFE_INTEGER),
    });
    if (!reserved) {
      ledger = await context.storage.ledgers.read(prefix);
      continue;
    }
    for (const message of dropped) placements.set(message, 'dropped');
    ledger = await write(context, reserved, admitted, placements);

    // Of many writers at once, only the one that went over the limit and the last one make room.
    mustMakeRoom ||=
      storedBytes(reserved) - bytes <= rules.maxBytes || ledger.tail === reserved.tail;
  }
  if (ledger !== first) await scheduleVisit(context, prefix);
  if (mustMakeRoom) await makeRoom(context, ledger, rules);
  const all = [...placements.values()];
  const dropped_events = all.filter((placement) => placement === 'dropped').length;
  await count(context, [[prefix, { dead: all.length - dropped_events, dropped_events }]]);
  return messages.map((message) => placements.get(message) ?? 'held');
}

/** What an entry counts for against the size limit: at least what it takes in a reply. */
export function sizeOf(message: MessageRecord): number {
  return replyBytes(message) + Buffer.byteLength(JSON.stringify(message.state.death));
}

function admit(
  messages: StoredMessage[],
  ledger: Ledger,
  { maxBytes, whenFull }: LogRules,
): { admitted: StoredMessage[]; refused: StoredMessage[] } {
  const admitted: StoredMessage[] = [];
  const refused: StoredMessage[] = [];
  let room = maxBytes - storedBytes(ledger);
  for (const message of messages) {
    const fits = sizeOf(message) <= (whenFull === 'drop_older' ? maxBytes : room);
    (fits ? admitted : refused).push(message);
    if (fits) room -= sizeOf(message);
  }
  return { admitted, refused };
}

/** Places the messages that readers are certain to meet. Returns the ledger as it is by then. */
async function write(
  context: Context,
  { prefix, tail }: Ledger,
  messages: StoredMessage[],
  placements: Map<StoredMessage, Placement>,
): Promise<Ledger> {
  const { slots, ledgers } = context.storage;
  const atMs = context.now();
  const written = messages.map((message, index) => {
    const { content, ...record } = message;
    const position = tail - messages.length + index + 1;
    return { position, atMs, bytes: sizeOf(message), record, content };
  });
  const filled = zip(written, await slots.fill(prefix, written));

  const ledger = await ledgers.read(prefix);
  // A position that was voided, passed and deleted while this writer paused looks empty again.
  const doubtfulThrough = Math.min(ledger.state.floor, ledger.state.lastVoid);
  for (const [message, [{ position }, isFilled]] of zip(messages, filled)) {
    if (isFilled && position > doubtfulThrough) placements.set(message, position);
  }
  const before = tail - messages.length;
  if (before < doubtfulThrough) await slots.delete(prefix, before, Math.min(tail, doubtfulThrough));
  return ledger;
}
