/** Reads all of a backup before any of it goes in, since it is known by its content. */
import { createHash } from 'node:crypto';
import { prefixOf } from '#contract/prefix';
import { toJson } from '../json.ts';
import { Spool } from '../spool.ts';
import type { Source } from '../types.ts';
import type { BackupRecord, BackupSource } from './types.ts';

export interface Backup {
  /** Of all its records, whichever prefix is to be restored. */
  digest: string;
  length: number;
  /** Those that are to be restored. */
  prefixes: Set<string>;
  records(): Source<BackupRecord>;
  close(): Promise<void>;
}

export const prefixIn = (record: { queue?: string; queuePrefix?: string }): string =>
  record.queuePrefix ?? prefixOf(String(record.queue ?? ''));

/** As the service takes it. */
export const withoutKind = <Given extends BackupRecord>({
  kind: _,
  ...fields
}: Given): Omit<Given, 'kind'> => fields;

export async function readBackup(source: BackupSource, only?: string): Promise<Backup> {
  const open = typeof source === 'function' ? source : () => source;
  // A stream can be read only once.
  const copy =
    typeof source === 'function' || Array.isArray(source) ? undefined : new Spool<BackupRecord>();
  const [hash, prefixes] = [createHash('sha256'), new Set<string>()];
  let length = 0;
  try {
    for await (const record of open()) {
      const [json, prefix] = [toJson(record), prefixIn(record)];
      hash.update(json);
      length++;
      if (only === undefined || prefix === only) prefixes.add(prefix);
      await copy?.push(json);
    }
  } catch (error) {
    await copy?.close();
    throw error;
  }
  return {
    digest: hash.digest('hex'),
    length,
    prefixes,
    records: copy ? () => itemsOf(copy) : open,
    close: async () => copy?.close(),
  };
}

async function* itemsOf(spool: Spool<BackupRecord>): AsyncGenerator<BackupRecord> {
  for await (const chunk of spool.chunks()) yield* chunk;
}
