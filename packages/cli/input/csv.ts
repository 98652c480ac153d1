/** CSV as spreadsheets save it. */
import { CsvError, parse } from 'csv-parse';
import { parse as parseWhole } from 'csv-parse/sync';
import { columnsOf, simplified, toJson } from './columns.ts';
import { atLine, faultAt, MAX_RECORD_CHARACTERS, type RawRecord } from './record.ts';

const DELIMITERS = [',', ';', '\t', '|'];
const LINE_ENDS = ['\r\n', '\n', '\r'];

/** How far down the header is looked for, past titles and notes. */
export const HEADER_LINES = 20;

const QUOTING_FAULTS: Record<string, string> = {
  CSV_QUOTE_NOT_CLOSED: 'a quoted cell has no closing quote',
  CSV_MAX_RECORD_SIZE: 'a quoted cell has no closing quote, or the row is far too large',
};

const isEmptyRow = (text = ''): boolean => /^[\s,;|]*$/.test(text);

interface Header {
  line: number;
  delimiter: string;
  cells: string[];
}

function findHeader(head: string, idColumn: string): Header {
  const lines = head.split(/\r\n|\r|\n/, HEADER_LINES);
  const [header, ...others] = lines.flatMap(
    (text, index) =>
      DELIMITERS.map((delimiter) => ({
        line: index + 1,
        delimiter,
        cells: cellsOf(text, delimiter),
      })).find(({ cells }) => cells.some((cell) => simplified(cell) === simplified(idColumn))) ??
      [],
  );
  if (header) {
    // A note such as `ID;4711` above the table is set apart from it by an empty line.
    const rival = others.find(
      ({ line, cells }) =>
        isEmptyRow(lines[line - 2]) && simplified(`${cells}`) !== simplified(`${header.cells}`),
    );
    if (rival)
      throw faultAt(
        header.line,
        `this and line ${rival.line} both look like the header; delete the lines above the real one`,
      );
    return header;
  }
  const first = lines.findIndex((text) => text.trim()) + 1;
  throw faultAt(
    first,
    `expected JSON, or a CSV header with a column "${idColumn}"; name another with --id-column`,
  );
}

function cellsOf(text: string, delimiter: string): string[] {
  try {
    return parseWhole(text, { delimiter, trim: true })[0] ?? [];
  } catch {
    return [];
  }
}

function looksLikeSums([first = '', ...others]: string[]): boolean {
  const isFigures = others.some(Boolean) && others.every((cell) => /^[\d.,\s-]*$/.test(cell));
  return isFigures && /^((grand )?total|sum):?$/i.test(first);
}

export async function* csvRecords(
  chunks: AsyncIterable<string>,
  head: string,
  idColumn = 'id',
): AsyncGenerator<RawRecord> {
  const header = findHeader(head, idColumn);
  const columns = atLine(header.line, () => columnsOf(header.cells, idColumn));
  const isHeader = (cells: string[]): boolean =>
    header.cells.every((cell, index) => cell === cells[index]?.replace('\uFEFF', ''));
  let line = header.line;
  // A row that looks like totals is held back until it is known not to be the last.
  let mayBeSums: RawRecord | undefined;
  try {
    for await (const cells of rowsOf(withoutLines(chunks, header.line - 1), header.delimiter)) {
      // Files that were joined have the header again. In a lone column it may as well be an id.
      const isRepeat =
        isHeader(cells) &&
        (line === header.line || cells.length > 1 || cells[0] !== header.cells[0]);
      if (cells.some(Boolean) && !isRepeat) {
        if (mayBeSums) yield mayBeSums;
        const record = { line, json: atLine(line, () => toJson(columns, cells)) };
        mayBeSums = looksLikeSums(cells) ? record : undefined;
        if (!mayBeSums) yield record;
      }
      line += 1 + (cells.join(' ').match(/\r\n|\r|\n/g)?.length ?? 0);
    }
  } catch (error) {
    // The parser's own message quotes the cell.
    if (!(error instanceof CsvError)) throw error;
    throw faultAt(
      line,
      QUOTING_FAULTS[error.code] ??
        'a quote is out of place; quote the whole cell, and double each quote inside it',
    );
  }
  if (mayBeSums)
    throw faultAt(
      mayBeSums.line,
      'this last row looks like a total; delete it, or if it is a message move it up',
    );
}

async function* withoutLines(chunks: AsyncIterable<string>, count: number): AsyncGenerator<string> {
  const skipped = new RegExp(`^(?:[^\\r\\n]*(?:\\r\\n|\\r(?=[^\\n])|\\n)){${count}}`);
  let head: string | undefined = '';
  for await (const chunk of chunks) {
    if (head === undefined) {
      yield chunk;
      continue;
    }
    head += chunk;
    if (!skipped.test(head)) continue;
    yield head.replace(skipped, '');
    head = undefined;
  }
}

/** Feeds the parser by hand: as a stream it would drop the good rows before a fault. */
async function* rowsOf(chunks: AsyncIterable<string>, delimiter: string): AsyncGenerator<string[]> {
  const rows: string[][] = [];
  const parser = parse({
    delimiter,
    record_delimiter: LINE_ENDS,
    trim: true,
    relax_column_count: true,
    max_record_size: MAX_RECORD_CHARACTERS,
    on_record: (row: string[]) => void rows.push(row),
  });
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
