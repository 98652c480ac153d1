import { LIMITS } from '#contract/limits';
import { batchesOf, sendInBatches } from '../batches.ts';
import type { CallOptions, Connection } from '../connection.ts';
import { DeckardError } from '../errors.ts';
import { toJson } from '../json.ts';
import { Spool } from '../spool.ts';
import type { RequestOf } from '../types.ts';
import { logPages } from './export.ts';
import { LogRestorer } from './log-restorer.ts';
import { END, openProgress, type Progress } from './progress.ts';
import { type Backup, prefixIn, readBackup, withoutKind } from './reading.ts';
import type { BackupRecord, BackupSource, RecordOf, Restored, RestoreOptions } from './types.ts';

const LISTED_KINDS = ['settings', 'message', 'remembered'] as const;
type Listed = RecordOf<(typeof LISTED_KINDS)[number]>;

const ITEM_FIELD = /^(settings|messages|remembered)\[(\d+)\]\.?/;

const NOTHING: Restored = {
  settings: 0,
  messages: 0,
  remembered: 0,
  deadLetters: 0,
  readers: 0,
  existing: 0,
  expired: 0,
  doneBefore: 0,
};

/** Steps are numbered from 1, in the order that they are taken, and the same in every run. */
interface Step<Given extends BackupRecord = BackupRecord> {
  number: number;
  /** Its place in the backup. */
  index: number;
  record: Given;
}

export async function restoreAll(
  connection: Connection,
  source: BackupSource,
  options: RestoreOptions = {},
): Promise<Restored> {
  const backup = await readBackup(source, options.queuePrefix);
  try {
    if (backup.prefixes.size === 0) return { ...NOTHING };
    const progress = await openProgress(connection, backup, options);
    return await takeSteps(backup, new Restorer(connection, progress, options));
  } finally {
    await backup.close();
  }
}

async function takeSteps(backup: Backup, restorer: Restorer): Promise<Restored> {
  // A message that waits for its log goes in after that, or it could take the place of an earlier entry.
  const held = new Spool<Step<RecordOf<'message'>>>();
  async function* allButHeld(): AsyncGenerator<Step> {
    let number = 0;
    for await (const record of backup.records()) {
      const index = number++;
      if (!backup.prefixes.has(prefixIn(record))) continue;
      if (record.kind === 'message' && record.dying)
        await held.push(toJson({ number: backup.length + number, index, record }));
      else yield { number, index, record };
    }
  }
  try {
    await sendInBatches(
      allButHeld(),
      (batch) => restorer.apply(batch),
      ({ record }) => toJson(record),
    );
    await restorer.endLog();
    for await (const chunk of held.chunks())
      for (const batch of batchesOf(chunk)) await restorer.restoreHeld(batch);
    return await restorer.finish();
  } finally {
    await held.close();
  }
}

class Restorer {
  readonly #connection: Connection;
  readonly #progress: Progress;
  readonly #options: RestoreOptions;
  readonly #callOptions: CallOptions;
  readonly #totals = { ...NOTHING };
  readonly #indexes = new WeakMap<BackupRecord, number>();
  /** The runs that have ended in the logs, as far as each has been read. */
  readonly #deadRuns = new Set<string | undefined>();
  readonly #readThrough = new Map<string, number>();
  #log: { record: RecordOf<'log'>; restorer: LogRestorer } | undefined;
  /** They go in last: a cleaning reader would delete entries that a repeat, after a crash, then put back. */
  readonly #readers: RequestOf<'restore-log'>[] = [];

  constructor(connection: Connection, progress: Progress, options: RestoreOptions) {
    this.#connection = connection;
    this.#progress = progress;
    this.#options = options;
    const { signal, retries, timeoutMs } = options;
    this.#callOptions = { signal, retries, timeoutMs };
  }

  async apply(batch: Step[]): Promise<void> {
    // A log that is not finished needs its earlier steps too, to place its readers.
    const open = batch.filter((step) => {
      if (!this.#isDone(step)) return true;
      this.#totals.doneBefore++;
      const isOfLog = step.record.kind === 'log' || step.record.kind === 'dead_letter';
      return isOfLog && !this.#isDone({ ...step, number: END });
    });
    for (const run of runsOf(open, (step) => this.#isDone(step))) {
      await this.#applyRun(run);
      await this.#progress.save((run.at(-1) as Step).number);
      this.#options.onProgress?.({ ...this.#totals });
    }
  }

  /** An earlier try's may have gone on into the log. */
  async restoreHeld(steps: Step<RecordOf<'message'>>[]): Promise<void> {
    const open = steps.filter((step) => !this.#isDone(step));
    for (const prefix of new Set(open.map(({ record }) => prefixIn(record))))
      await this.#readOn(prefix);
    const unlogged = open.filter(({ record }) => !this.#deadRuns.has(record.runId));
    this.#totals.doneBefore += steps.length - open.length;
    this.#totals.existing += open.length - unlogged.length;
    await this.apply(unlogged);
  }

  async finish(): Promise<Restored> {
    for (const request of this.#readers)
      this.#totals.readers += (
        await this.#connection.call('restore-log', request, this.#callOptions)
      ).readers;
    await this.#progress.save(END);
    return this.#totals;
  }

  async #readOn(prefix: string): Promise<void> {
    const after = this.#readThrough.get(prefix) ?? 0;
    for await (const page of logPages(this.#connection, prefix, after, this.#callOptions)) {
      for (const { runId } of page.messages) this.#deadRuns.add(runId);
      this.#readThrough.set(prefix, page.next);
    }
  }

  #isDone({ record, number }: Step): boolean {
    return this.#progress.isDone(prefixIn(record), number);
  }

  async #applyRun(run: Step[]): Promise<void> {
    for (const { record, index } of run) this.#indexes.set(record, index);
    const records = run.map(({ record }) => record);
    const [first] = run as [Step];
    const { record } = first;
    if (record.kind === 'log') return this.#beginLog(record);
    if (record.kind === 'dead_letter') {
      const letters = records as RecordOf<'dead_letter'>[];
      return this.#isDone(first)
        ? this.#log?.restorer.passOver(letters)
        : this.#restoreLetters(letters);
    }
    if (LISTED_KINDS.includes(record.kind)) return this.#restoreListed(records as Listed[]);
    throw this.#refusal(record, 'is of a kind that this release does not know');
  }

  async #restoreListed(records: Listed[]): Promise<void> {
    const ofKind = (wanted: string): Listed[] => records.filter(({ kind }) => kind === wanted);
    const lists = {
      settings: ofKind('settings'),
      messages: ofKind('message'),
      remembered: ofKind('remembered'),
    };
    const request = Object.entries(lists).map(([name, list]) => [name, list.map(withoutKind)]);
    const reply = await this.#connection
      .call('restore', Object.fromEntries(request), this.#callOptions)
      .catch((error: unknown) => {
        throw this.#named(error, lists);
      });
    for (const name of ['settings', 'messages', 'remembered', 'expired'] as const)
      this.#totals[name] += reply[name];
    this.#totals.existing +=
      records.length - lists.settings.length - reply.messages - reply.remembered - reply.expired;
  }

  async #restoreLetters(records: RecordOf<'dead_letter'>[]): Promise<void> {
    if (!this.#log) throw this.#refusal(records[0] as BackupRecord, 'comes before any log');
    const appended = await this.#log.restorer.append(records, (error, messages) =>
      this.#named(error, { messages }),
    );
    this.#totals.deadLetters += appended;
    this.#totals.existing += records.length - appended;
  }

  async #beginLog(record: RecordOf<'log'>): Promise<void> {
    await this.endLog();
    this.#log = { record, restorer: new LogRestorer(this.#connection, record, this.#callOptions) };
  }

  async endLog(): Promise<void> {
    if (!this.#log) return;
    const readers = await this.#log.restorer.finish();
    if (readers.length > 0)
      this.#readers.push({ queuePrefix: this.#log.record.queuePrefix, readers });
  }

  #nameOf(record: BackupRecord): string {
    const index = this.#indexes.get(record) as number;
    return (
      this.#options.nameOf?.(record, index) ?? `a record of the kind ${JSON.stringify(record.kind)}`
    );
  }

  #refusal(record: BackupRecord, why: string): DeckardError {
    return new DeckardError('invalid_argument', `${this.#nameOf(record)} ${why}`);
  }

  /** The service names an item by its place in one request, which means nothing to the caller. */
  #named(error: unknown, lists: Record<string, BackupRecord[]>): unknown {
    if (!(error instanceof DeckardError)) return error;
    const [path, list = '', index] = ITEM_FIELD.exec(error.field ?? '') ?? [];
    const record = lists[list]?.[Number(index)];
    if (!path || !record) return error;
    const why = error.message.slice(error.message.indexOf(path) + path.length).trim();
    return new DeckardError(error.code, `${this.#nameOf(record)}: ${why}`, {
      status: error.status,
    });
  }
}

/** Cuts a batch into those that one request can take, and keeps their order. */
function runsOf(batch: Step[], isDone: (step: Step) => boolean): Step[][] {
  const wayOf = (step: Step): string =>
    `${step.record.kind === 'remembered' ? 'message' : step.record.kind} ${isDone(step)}`;
  const most: Record<string, number> = { settings: LIMITS.restoredSettings, log: 1 };
  const runs: Step[][] = [];
  for (const step of batch) {
    const run = runs.at(-1);
    const fits =
      run?.[0] &&
      wayOf(run[0]) === wayOf(step) &&
      run.length < (most[step.record.kind] ?? Infinity);
    if (fits) run.push(step);
    else runs.push([step]);
  }
  return runs;
}
