import { pause } from '#contract/pause';
import type { Connection } from './connection.ts';
import { DeckardError, hasCode } from './errors.ts';
import { type NamesOf, refuseUnknown, withDefaults } from './options.ts';
import { ReaderLease } from './reader-lease.ts';
import type { AnyPayload, DeadLetter, RequestOf } from './types.ts';

export type DeadLetterFilter = Omit<
  RequestOf<'dlq/read'>,
  'queuePrefix' | 'after' | 'through' | 'amount'
>;

export interface ReaderOptions {
  queuePrefix: string;
  /** The name that the position is saved under. */
  reader: string;
  /** Deletes each segment once every saved reader has passed it. Default false. */
  cleanConsumed?: boolean;
  /** Entries that do not match are passed unseen, so this cannot go with `cleanConsumed`. */
  filter?: DeadLetterFilter;
  /** Waits for new entries until `signal` aborts. Default false: stops at the end of the log. */
  follow?: boolean;
  /** Waits for another holder's lease to end. Default false: fails with `reader_locked`. */
  waitForLease?: boolean;
  /** Stops after the entry in hand, and closes. */
  signal?: AbortSignal;
  /** Commits after this many entries. Default 1,000. */
  commitEvery?: number;
  /** Commits this often if the position has moved. Default 5,000. */
  flushIntervalMs?: number;
  /** How long a crash keeps the next reader out. Default 60,000. */
  leaseMs?: number;
  /** The pause at the end of the log, or between tries for the lease. Default 1,000. */
  pollIntervalMs?: number;
  /** For a handler that buffers: must make all that it has been handed safe. If it throws, nothing more is committed. */
  beforeCommit?(): Promise<void>;
}

/** An entry is consumed once this has returned. `signal` aborts if the lease is lost. */
export type DeadLetterHandler<Payload = AnyPayload> = (
  entry: DeadLetter<Payload>,
  context: { signal: AbortSignal },
) => unknown;

export interface ReaderSummary {
  handled: number;
  position: number;
  cleanedSegments: number;
  cleanedEvents: number;
}

const READER_OPTIONS: NamesOf<ReaderOptions> = {
  queuePrefix: true,
  reader: true,
  cleanConsumed: true,
  filter: true,
  follow: true,
  waitForLease: true,
  signal: true,
  commitEvery: true,
  flushIntervalMs: true,
  leaseMs: true,
  pollIntervalMs: true,
  beforeCommit: true,
};

const DEFAULTS = {
  commitEvery: 1000,
  flushIntervalMs: 5000,
  leaseMs: 60_000,
  pollIntervalMs: 1000,
};
type Settings = ReaderOptions & typeof DEFAULTS;

const PAGE_ENTRIES = 1000;

/** If the handler throws, this saves the position before that entry, closes, and throws the same. */
export async function readDeadLetters(
  connection: Connection,
  options: ReaderOptions,
  handler: DeadLetterHandler,
): Promise<ReaderSummary> {
  const settings = settingsOf(options);
  const lease = await open(connection, settings);
  let handled: number;
  try {
    handled = await consume(connection, lease, settings, handler);
  } catch (error) {
    await lease.close().catch(() => {});
    throw error;
  }
  await lease.close();
  const { position, cleanedSegments, cleanedEvents } = lease;
  return { handled, position, cleanedSegments, cleanedEvents };
}

function settingsOf(options: ReaderOptions): Settings {
  refuseUnknown(options, READER_OPTIONS);
  if (options.cleanConsumed && Object.values(options.filter ?? {}).some(Boolean)) {
    const message =
      'filter cannot go with cleanConsumed, which would delete entries never seen; clean under a reader name that has never had a filter';
    throw new DeckardError('invalid_argument', message, { field: 'filter' });
  }
  return withDefaults(options, DEFAULTS);
}

async function open(connection: Connection, settings: Settings): Promise<ReaderLease> {
  const { queuePrefix, reader, cleanConsumed, leaseMs, signal } = settings;
  for (;;) {
    signal?.throwIfAborted();
    const openedAtMs = performance.now();
    try {
      const opened = await connection.call('dlq/open', {
        queuePrefix,
        reader,
        cleanConsumed,
        leaseMs,
      });
      return new ReaderLease(connection, { ...settings, ...opened, openedAtMs });
    } catch (error) {
      if (!(settings.waitForLease && hasCode(error, 'reader_locked'))) throw error;
      await pause(settings.pollIntervalMs, signal);
    }
  }
}

/** Returns how many entries were handled. */
async function consume(
  connection: Connection,
  lease: ReaderLease,
  { queuePrefix, filter, follow, signal, commitEvery, pollIntervalMs }: Settings,
  handler: DeadLetterHandler,
): Promise<number> {
  const stopped = AbortSignal.any([lease.lost, ...(signal ? [signal] : [])]);
  const unlessStopped = <T>(request: (signal: AbortSignal) => Promise<T>): Promise<T | undefined> =>
    lease.retryWhileHeld(request, stopped).catch((error: unknown) => {
      if (!stopped.aborted) throw error;
      return undefined;
    });
  let handled = 0;
  let uncommitted = 0;
  let segmentOf: ((position: number) => number) | undefined;

  async function advanceTo(position: number): Promise<void> {
    if (position === lease.position) return;
    const endsSegment = segmentOf && segmentOf(position) > segmentOf(lease.position);
    lease.position = position;
    if (!endsSegment && uncommitted < commitEvery && !lease.isOverdue) return;
    uncommitted = 0;
    await lease.commit();
  }

  while (!stopped.aborted) {
    const request = { ...filter, queuePrefix, after: lease.position, amount: PAGE_ENTRIES };
    const page = await unlessStopped((signal) =>
      connection.call('dlq/read', request, { signal, retries: 0 }),
    );
    if (!page) break;
    if (page.entries.length > 0 && !segmentOf) {
      const stats = await unlessStopped((signal) =>
        connection.call('dlq/stats', { queuePrefix }, { signal, retries: 0 }),
      );
      segmentOf = stats && ((at) => Math.floor((at - stats.segmentStart) / stats.segmentEntries));
    }
    for (const entry of page.entries) {
      if (stopped.aborted) return handled;
      // No entry lies between the previous entry and this one, so the positions between count as consumed.
      await advanceTo(entry.position - 1);
      await handler(entry, { signal: lease.lost });
      handled++;
      uncommitted++;
      await advanceTo(entry.position);
    }
    await advanceTo(page.next);
    if (!page.done) continue;
    if (!follow) break;
    // Segments start afresh once a log has been cleaned to its end.
    segmentOf = undefined;
    await pause(pollIntervalMs, stopped);
  }
  return handled;
}
