/** Gets audit entries into their store. What that does not take waits in a dead-letter log. */
import { ApiError, LIMITS } from '#contract';
import { APPENDS_AT_ONCE, append } from '../dead-letters/append.ts';
import { commit, openReader } from '../dead-letters/calls/consume.ts';
import { select, withContents } from '../dead-letters/select.ts';
import type { Letter } from '../dead-letters/slots.ts';
import { chunks, zip } from '../lists.ts';
import { firstState } from '../model/defaults.ts';
import { type StoredMessage, TOKEN_LENGTH } from '../model/message.ts';
import type { TaskReport } from '../model/task-report.ts';
import type { Context } from '../ports/context.ts';
import type { Ledger } from '../ports/log-storage.ts';
import type { AuditEntry, AuditStore, Refusal } from '../ports/observers.ts';

export const AUDIT_LOG = '_audit';

const READER = { queue_prefix: AUDIT_LOG, reader: 'shipper', clean_consumed: true };

/** Entries that were rejected again rest this long, doubled for each further time. */
const FIRST_REST_MS = 60_000;
const MAX_REST_MS = 3_600_000;

/** Throws if an entry is neither stored nor kept. */
export async function shipAudit(context: Context, entries: AuditEntry[]): Promise<void> {
  const refusals = await (context.auditStore as AuditStore).send(entries);
  const refused = zip(entries, refusals).flatMap(([entry, refusal]) =>
    refusal ? toLetter(context, entry, refusal) : [],
  );
  if (refused.length === 0) return;
  const reason = refused[0]?.state.death?.reason;
  context.log.warn('Audit entries were not stored, and will be sent again', {
    count: refused.length,
    reason,
  });
  if ((await keep(context, refused)) > 0) throw new Error(`The log ${AUDIT_LOG} is full`);
}

function toLetter(context: Context, entry: AuditEntry, { reason }: Refusal): StoredMessage {
  const payload = JSON.stringify(entry);
  const nowMs = context.now();
  return {
    queue: AUDIT_LOG,
    id: entry.entry_id,
    generation: context.token(TOKEN_LENGTH),
    revision: 1,
    addedAtMs: nowMs,
    expiresAtMs: null,
    reschedule: null,
    content: { payload },
    contentBytes: Buffer.byteLength(payload),
    contentHash: '',
    state: { ...firstState({}, nowMs), death: { cause: 'audit_rejected', reason } },
  };
}

/** Returns how many found no room. */
async function keep(context: Context, letters: StoredMessage[]): Promise<number> {
  let held = 0;
  for (const some of chunks(letters, APPENDS_AT_ONCE)) {
    held += (await append(context, AUDIT_LOG, some)).filter((each) => each === 'held').length;
  }
  return held;
}

/** A cleaning reader. What is rejected again goes to the back of the log, and so blocks nothing. */
export async function resendAudit(context: Context, hasTime: () => boolean): Promise<TaskReport> {
  const report = { handled: 0, failed: 0, done: true };
  const ledger = context.auditStore && (await context.storage.ledgers.read(AUDIT_LOG));
  if (!ledger || !(await hasDueEntries(context, ledger))) return report;
  const opened = await openReader(context, READER).catch((error: unknown) => {
    const isRunningElsewhere = error instanceof ApiError && error.code === 'reader_locked';
    if (!isRunningElsewhere) throw error;
  });
  if (!opened) return report;

  const saving = { queue_prefix: AUDIT_LOG, ...opened };
  try {
    while (saving.position < ledger.tail) {
      if (!hasTime()) return { ...report, done: false };
      const page = await select(context, ledger, {
        after: saving.position,
        amount: LIMITS.batchItems,
      });
      const stored = await resend(context, page.letters);
      if (stored === undefined) return { ...report, failed: 1 };
      report.handled += stored;
      saving.position = page.next;
      await commit(context, saving);
    }
    return report;
  } finally {
    await commit(context, { ...saving, close: true });
  }
}

/** New entries come last, so if the last has been tried before, all have. */
async function hasDueEntries(context: Context, ledger: Ledger): Promise<boolean> {
  const saved = ledger.state.readers.find(({ name }) => name === READER.reader);
  if (Math.max(saved?.position ?? 0, ledger.state.floor) >= ledger.tail) return false;
  const [last] = (await select(context, ledger, { after: ledger.tail - 1 })).letters;
  const tries = last?.record.state.attempt ?? 0;
  const restMs = Math.min(FIRST_REST_MS * 2 ** (tries - 1), MAX_REST_MS);
  return !last || tries === 0 || last.atMs + restMs <= context.now();
}

/** Returns how many are now stored, or undefined if the store is still out. */
async function resend(context: Context, letters: Letter[]): Promise<number | undefined> {
  const found = await withContents(context, AUDIT_LOG, letters);
  const messages = found.map(([{ record }, content]): StoredMessage => ({ ...record, content }));
  // A queue that someone has named `_audit` shares the log, and its payloads must not be sent.
  const audits = messages.filter(({ state }) => state.death?.cause === 'audit_rejected');
  const entries = audits.map(({ content }): AuditEntry => JSON.parse(content.payload as string));
  const refusals = await (context.auditStore as AuditStore).send(entries);
  const outage = refusals.find((refusal) => refusal && !refusal.isFinal);
  if (outage) {
    context.log.error('The audit store is unavailable', { reason: outage.reason });
    return undefined;
  }

  const stored = new Set(audits.filter((_, index) => !refusals[index]));
  const again = messages
    .filter((message) => !stored.has(message))
    .map((message) => ({
      ...message,
      state: { ...message.state, attempt: message.state.attempt + 1 },
    }));
  const lost = await keep(context, again);
  if (lost > 0)
    context.log.error('Rejected audit entries were dropped, as their log is full', { count: lost });
  return stored.size;
}
