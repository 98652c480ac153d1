import pMap from 'p-map';
import { chunks } from '#core';

/** A row's state can take 100 KB as text, and a sixth of that once it is parsed. */
const ROWS_PER_PART = 100;
const CONCURRENT_PARTS = 3;

/** Reads and parses a part at a time, so that the rows of a whole batch are never in memory at once. */
export async function inParts<Key, Result>(
  keys: Key[],
  read: (some: Key[]) => Promise<Result[]>,
): Promise<Result[]> {
  return (await pMap(chunks(keys, ROWS_PER_PART), read, { concurrency: CONCURRENT_PARTS })).flat();
}
