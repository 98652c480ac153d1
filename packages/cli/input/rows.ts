/** Cuts CSV text into rows of cells. */
import { CsvError, type Options, parse } from 'csv-parse';
import { parse as parseWhole } from 'csv-parse/sync';
import { MAX_RECORD_CHARACTERS } from './record.ts';

const QUOTING_FAULTS: Record<string, string> = {
  CSV_QUOTE_NOT_CLOSED: 'a quoted cell has no closing quote',
  CSV_MAX_RECORD_SIZE: 'a quoted cell has no closing quote, or the row is far too large',
};

/** The parser's own message quotes the cell. */
export const quotingFault = ({ code }: CsvError): string =>
  QUOTING_FAULTS[code] ??
  'a quote is out of place; quote the whole cell, and double each quote inside it';

function collectingInto(rows: string[][], delimiter: string): Options {
  return {
    delimiter,
    record_delimiter: ['\r\n', '\n', '\r'],
    trim: true,
    relax_column_count: true,
    relax_quotes: true,
    raw: true,
    max_record_size: MAX_RECORD_CHARACTERS,
    on_record(parsed: unknown): undefined {
      const { record, raw } = parsed as { record: string[]; raw: string };
      // A quote within a cell is text. But relax_quotes also passes a cell that opens with a quote
      // and closes badly, and such a cell may have swallowed the rows after it.
      if (record.some((cell) => cell[0] === '"' && !raw.includes(cell.replaceAll('"', '""'))))
        throw new CsvError('CSV_INVALID_CLOSING_QUOTE', 'a quote is out of place');
      rows.push(record);
    },
  };
}

/** Up to `count` rows, or as many as come before a fault. */
export function firstRows(text: string, delimiter: string, count: number): string[][] {
  const rows: string[][] = [];
  try {
    parseWhole(text, { ...collectingInto(rows, delimiter), to: count });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
  }
  return rows;
}

/** Feeds the parser by hand: as a stream it would drop the good rows before a fault. */
export async function* rowsOf(
  chunks: AsyncIterable<string>,
  delimiter: string,
): AsyncGenerator<string[]> {
  const rows: string[][] = [];
  const parser = parse(collectingInto(rows, delimiter));
  const failed = new Promise<Error>((resolve) => parser.on('error', resolve));
  async function* after(
    feed: (done: (error?: Error | null) => void) => unknown,
  ): AsyncGenerator<string[]> {
    const error = await new Promise<Error | null | undefined>(feed);
    yield* rows.splice(0);
    if (error) throw await failed;
  }
  for await (const chunk of chunks) yield* after((done) => parser.write(chunk, done));
  yield* after((done) => parser.end(done));
}
