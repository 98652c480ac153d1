/** Knows the command's own exports and listings, whose locks, counts and times only a restore keeps. */
import { objectIn } from '#contract/json-object';
import { faultAt, type RawRecord } from './record.ts';

const LISTED_FIELDS = ['queue', 'diagnostics', 'run_id', 'due_at_ms'];

export function refuseOwnOutput({ line, json }: RawRecord): void {
  // This spares other records a second parse.
  if (!/"(deckard_export|due_at_ms)"/.test(json)) return;
  const record = objectIn(json) ?? {};
  if ('deckard_export' in record)
    throw faultAt(line, 'this file is from deckard export; load it with deckard restore');
  if (LISTED_FIELDS.every((name) => name in record))
    throw faultAt(
      line,
      'this is a listing of messages; to copy a queue, use deckard export and then deckard restore',
    );
}
