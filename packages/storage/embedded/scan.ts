import type { ScanPage, ScanRequest } from '#core';
import { toLedger } from '../log-rows.ts';
import { estimateReadUnits, forgottenBeforeMs, type Scanned, sortScanned } from '../scan.ts';
import { toSettings } from '../settings-rows.ts';
import { recordOf } from './messages.ts';
import type { Tables } from './table.ts';

/** Settings come first, so that a rebuild knows them before the messages that they bind. */
const SCANNED = [
  ['settings', toSettings],
  ['ledgers', toLedger],
  ['messages', recordOf],
] as const;

/** A page ends after this much, which also bounds the remembered ids that it passes over. */
const PAGE_CHARACTERS = 4_000_000;

/** The cursor is a table's number in SCANNED, and the last key read from it. */
export function scan(tables: Tables, request: ScanRequest): ScanPage {
  const { cursor, limit, only } = request;
  const [first, lastKey]: [number, string] = cursor ? JSON.parse(cursor) : [0, ''];
  const scanned: Scanned[] = [];
  let characters = 0;
  const page = (next: string | null): ScanPage => ({
    ...sortScanned(scanned, request),
    cursor: next,
    readUnits: estimateReadUnits(scanned.length, characters),
  });
  for (const [number, [name, parse]] of SCANNED.entries()) {
    if (number < first || name !== (only ?? name)) continue;
    for (const [key, row, length] of tables[name].after(number === first ? lastKey : '')) {
      const isRemembered = Number(row.remembered_until) >= forgottenBeforeMs(request);
      if (!isRemembered) scanned.push(parse(row, key));
      characters += length;
      if (scanned.length >= limit || characters >= PAGE_CHARACTERS)
        return page(JSON.stringify([number, key]));
    }
  }
  return page(null);
}
