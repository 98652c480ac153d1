import type { SavedLetter, SavedLog, SavedMemory, SavedMessage, SavedSettings } from '#contract';
import type { Camel } from '../camel-case.ts';
import type { CallOptions } from '../connection.ts';

/** An export gives them in this order, except that a log's dead letters follow it. */
export type BackupRecord =
  | ({ kind: 'settings' } & Camel<SavedSettings>)
  | ({ kind: 'message' } & Camel<SavedMessage>)
  | ({ kind: 'remembered' } & Camel<SavedMemory>)
  | ({ kind: 'log' } & Camel<SavedLog>)
  | ({ kind: 'dead_letter' } & Camel<SavedLetter>);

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
}

export interface RestoreOptions extends CallOptions {
  /** Called after each request, with the totals so far. */
  onProgress?(totals: Restored): void;
  /** What an error calls a record that the service refuses. Default: its kind. */
  nameOf?(record: BackupRecord): string;
}
