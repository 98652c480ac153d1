import { LIMITS } from '#contract/limits';
import { prefixOf } from '#contract/prefix';
import { batchesOf, sendInBatches } from '../batches.ts';
import type { Connection } from '../connection.ts';
import { DeckardError } from '../errors.ts';
import { toJson } from '../json.ts';
import { Spool } from '../spool.ts';
import type { RequestOf, Source } from '../types.ts';
import { LogRestorer } from './log-restorer.ts';
import { LogWatch } from './log-watch.ts';
import type { BackupRecord, RecordOf, Restored, RestoreOptions } from './types.ts';

const LISTS = { settings: 'settings', message: 'messages', remembered: 'remembered' } as const;
type Listed = RecordOf<keyof typeof LISTS>;

const ITEM_FIELD = /^(settings|messages|remembered)\[(\d+)\]\.?/;

export async function restoreAll(
  connection: Connection,
  records: Source<BackupRecord>,
  options: RestoreOptions = {},
): Promise<Restored> {
  const restorer = new Restorer(connection, options);
  // A message that waits for its log goes in after that, or it could take the place of an earlier entry.
  const held = new Spool<RecordOf<'message'>>();
  async function* allButHeld(): AsyncGenerator<BackupRecord> {
    for await (const record of records) {
      if (record.kind === 'message' && record.dying) await held.push(toJson(record));
      else yield record;
    }
  }
  try {
    await sendInBatches(
      allButHeld(),
      (batch) => restorer.apply(batch),
      (record) => toJson(record),
    );
    await restorer.endLog();
    for await (const chunk of held.chunks())
      for (const batch of batchesOf(chunk)) await restorer.restoreHeld(batch);
    return await restorer.addReaders();
  } finally {
    await held.close();
  }
}

class Restorer {
  readonly #connection: Connection;
  readonly #options: RestoreOptions;
  readonly #totals: Restored = {
    settings: 0,
    messages: 0,
    remembered: 0,
    deadLetters: 0,
    readers: 0,
    existing: 0,
    expired: 0,
  };
  /** The records as they were given, by what is sent for them. */
  readonly #given = new WeakMap<object, BackupRecord>();
  readonly #logs: LogWatch;
  #log: { record: RecordOf<'log'>; restorer: LogRestorer } | undefined;
  /** They go in last: a cleaning reader would delete entries that a repeat, after a crash, then put back. */
  readonly #readers: RequestOf<'restore-log'>[] = [];

  constructor(connection: Connection, options: RestoreOptions) {
    this.#connection = connection;
    this.#options = options;
    this.#logs = new LogWatch(connection, options);
  }

  async apply(batch: BackupRecord[]): Promise<void> {
    for (const run of runsOf(batch)) {
      const [first] = run as [BackupRecord];
      if (first.kind === 'log') await this.#beginLog(first);
      else if (first.kind === 'dead_letter')
        await this.#restoreLetters(run as RecordOf<'dead_letter'>[]);
      else if (first.kind in LISTS) await this.#restoreListed(run as Listed[]);
      else throw this.#refusal(first, 'is of a kind that this release does not know');
      this.#options.onProgress?.({ ...this.#totals });
    }
  }

  /** An earlier try's may have gone on into the log. */
  async restoreHeld(records: RecordOf<'message'>[]): Promise<void> {
    for (const prefix of new Set(records.map(({ queue }) => prefixOf(queue))))
      await this.#logs.catchUp(prefix);
    const unlogged = records.filter((record) => !this.#logs.has(record));
    this.#totals.existing += records.length - unlogged.length;
    await this.apply(unlogged);
  }

  async addReaders(): Promise<Restored> {
    for (const request of this.#readers)
      this.#totals.readers += (
        await this.#connection.call('restore-log', request, this.#options)
      ).readers;
    return this.#totals;
  }

  async #restoreListed(records: Listed[]): Promise<void> {
    const lists: Record<string, object[]> = { messages: [] };
    for (const record of records) {
      lists[LISTS[record.kind]] ??= [];
      lists[LISTS[record.kind]]?.push(this.#withoutKind(record));
    }
    const reply = await this.#connection
      .call('restore', lists as RequestOf<'restore'>, this.#options)
      .catch((error: unknown) => {
        throw this.#named(error, lists);
      });
    for (const name of ['settings', 'messages', 'remembered', 'expired'] as const)
      this.#totals[name] += reply[name];
    this.#totals.existing +=
      records.length -
      (lists.settings?.length ?? 0) -
      reply.messages -
      reply.remembered -
      reply.expired;
  }

  async #restoreLetters(records: RecordOf<'dead_letter'>[]): Promise<void> {
    if (!this.#log) throw this.#refusal(records[0] as BackupRecord, 'comes before any log');
    const appended = await this.#log.restorer.append(
      records.map((record) => this.#withoutKind(record)),
      (error, messages) => this.#named(error, { messages }),
    );
    this.#totals.deadLetters += appended;
    this.#totals.existing += records.length - appended;
  }

  async #beginLog(record: RecordOf<'log'>): Promise<void> {
    await this.endLog();
    this.#log = { record, restorer: new LogRestorer(this.#connection, record, this.#options) };
  }

  async endLog(): Promise<void> {
    if (!this.#log) return;
    const readers = await this.#log.restorer.finish();
    if (readers.length > 0)
      this.#readers.push({ queuePrefix: this.#log.record.queuePrefix, readers });
  }

  #withoutKind<Given extends BackupRecord>(record: Given): Omit<Given, 'kind'> {
    const { kind: _, ...sent } = record;
    this.#given.set(sent, record);
    return sent;
  }

  #nameOf(record: BackupRecord): string {
    return this.#options.nameOf?.(record) ?? `a record of the kind ${JSON.stringify(record.kind)}`;
  }

  #refusal(record: BackupRecord, why: string): DeckardError {
    return new DeckardError('invalid_argument', `${this.#nameOf(record)} ${why}`);
  }

  /** The service names an item by its place in one request, which means nothing to the caller. */
  #named(error: unknown, lists: Record<string, object[]>): unknown {
    if (!(error instanceof DeckardError)) return error;
    const [path, list = '', index] = ITEM_FIELD.exec(error.field ?? '') ?? [];
    const record = this.#given.get(lists[list]?.[Number(index)] ?? {});
    if (!path || !record) return error;
    const why = error.message.slice(error.message.indexOf(path) + path.length).trim();
    return new DeckardError(error.code, `${this.#nameOf(record)}: ${why}`, {
      status: error.status,
    });
  }
}

/** Cuts a batch into those that one request can take, and keeps their order. */
function runsOf(batch: BackupRecord[]): BackupRecord[][] {
  const wayOf = ({ kind }: BackupRecord): string => (kind === 'remembered' ? 'message' : kind);
  const most: Record<string, number> = { settings: LIMITS.restoredSettings, log: 1 };
  const runs: BackupRecord[][] = [];
  for (const record of batch) {
    const run = runs.at(-1);
    const fits =
      run?.[0] && wayOf(run[0]) === wayOf(record) && run.length < (most[record.kind] ?? Infinity);
    if (fits) run.push(record);
    else runs.push([record]);
  }
  return runs;
}
