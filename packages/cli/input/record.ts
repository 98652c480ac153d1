/** One message of a file, still as the text of a JSON object, so that no number has been rounded. */
export interface RawRecord {
  line: number;
  json: string;
}

/** Far over the limit for a message. It stops a missing quote from pulling a whole file into memory. */
export const MAX_RECORD_CHARACTERS = 2_000_000;

/** The parser's own message would quote the record. */
export const NOT_JSON =
  'this is not valid JSON; look for a missing quote, a comma too many, a comment or NaN';

export const faultAt = (line: number, cause: string): Error => new Error(`line ${line}: ${cause}`);

export function atLine<T>(line: number, read: () => T): T {
  try {
    return read();
  } catch (error) {
    throw faultAt(line, (error as Error).message);
  }
}
