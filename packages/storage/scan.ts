/** What the engines' scans share. */
import {
  type Ledger,
  type MessageRecord,
  type ScanPage,
  type ScanRequest,
  type Settings,
  UnreadableRecord,
} from '#core';

const READ_UNIT_BYTES = 4096;

/** A row without content, as DynamoDB would measure it. */
const TYPICAL_ROW_BYTES = 350;

/** What DynamoDB would charge for a scan, for engines that charge nothing. */
export const estimateReadUnits = (rows: number, knownBytes = 0): number =>
  Math.max(1, Math.max(knownBytes, rows * TYPICAL_ROW_BYTES) / READ_UNIT_BYTES);

export type Scanned = MessageRecord | Settings | Ledger | UnreadableRecord;

/** A scan returns the remembered ids whose time is up by then. */
export const forgottenBeforeMs = ({ only, orphansBeforeMs }: ScanRequest): number =>
  only ? Number.MAX_SAFE_INTEGER : orphansBeforeMs;

export function sortScanned(
  scanned: Scanned[],
  request: ScanRequest,
): Omit<ScanPage, 'cursor' | 'readUnits'> {
  const records = scanned.filter((each) => 'generation' in each);
  return {
    records: records.filter(({ remembered }) => !remembered),
    forgotten: records.filter(
      ({ remembered }) => remembered && remembered.untilMs < forgottenBeforeMs(request),
    ),
    settings: scanned.filter((each) => 'values' in each),
    ledgers: scanned.filter((each) => 'tail' in each),
    unreadable: scanned.filter((each) => each instanceof UnreadableRecord),
  };
}
