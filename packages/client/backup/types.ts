import type { SavedLetter, SavedLog, SavedMemory, SavedMessage, SavedSettings } from '#contract';
import type { Camel } from '../camel-case.ts';
import type { CallOptions } from '../connection.ts';
import type { Source } from '../types.ts';

/** An export gives them in this order, except that a log's dead letters follow it. */
export type BackupRecord =
  | ({ kind: 'settings' } & Camel<SavedSettings>)
  | ({ kind: 'message' } & Camel<SavedMessage>)
  | ({ kind: 'remembered' } & Camel<SavedMemory>)
  | ({ kind: 'log' } & Camel<SavedLog>)
  | ({ kind: 'dead_letter' } & Camel<SavedLetter>);

/** A function is called twice, and gives the same records each time. A stream is copied to a temporary file. */
export type BackupSource = Source<BackupRecord> | (() => Source<BackupRecord>);

export type RecordOf<Kind extends BackupRecord['kind']> = Extract<BackupRecord, { kind: Kind }>;

export interface ExportOptions extends CallOptions {
  /** If given, a stored record that cannot be read is left out. Otherwise it ends the export. */
  onUnreadable?(which: string): void;
}

/** How many of each were created. */
export interface Restored {
  settings: number;
  messages: number;
  remembered: number;
  deadLetters: number;
  readers: number;
  /** Left alone: messages, remembered ids and dead letters. */
  existing: number;
  expired: number;
  /** Records left out because an earlier restore of the same ones has applied them. */
  doneBefore: number;
}

export interface RestoreOptions extends CallOptions {
  /** Only the records of this prefix. */
  queuePrefix?: string;
  /** Also applies what an earlier restore has, which brings back what was finished or removed since. */
  restart?: boolean;
  /** Called after each request, with the totals so far. */
  onProgress?(totals: Restored): void;
  /** What an error calls a record that the service refuses. Default: its kind. `index` counts all records from 0. */
  nameOf?(record: BackupRecord, index: number): string;
}
