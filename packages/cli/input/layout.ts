/** Finds, from the start of a CSV file, where its table begins, its delimiter and its columns. */
import { warn } from '../terminal/dialogue.ts';
import { plural } from '../terminal/text.ts';
import { type Column, columnsOf, numberedColumns, simplified } from './columns.ts';
import { kindOf, looksLikeData } from './data-rows.ts';
import { atLine, faultAt } from './record.ts';
import { firstRows } from './rows.ts';

const DELIMITERS = [',', ';', '\t', '|'];

/** How far down the header is looked for, past titles and notes. */
export const HEADER_LINES = 20;

const AS_LINES = 'if each line is one id, give --format lines';
const AS_NUMBERED = 'if there is no header, give --no-header --id-column N, counting from 1';

export interface TableOptions {
  idColumn?: string;
  /** False for --no-header. */
  header?: boolean;
  headerLine?: number;
  delimiter?: string;
}

export interface Layout {
  /** The line on which the table begins, and how many characters come before that. */
  line: number;
  offset: number;
  delimiter: string;
  columns: Column[];
  headings?: string[];
}

interface Header {
  line: number;
  delimiter: string;
  cells: string[];
  idIndex: number;
}

const isEmptyRow = (text = ''): boolean => /^[\s,;|]*$/.test(text);
const isFilled = (cells: string[]): boolean => cells.some(Boolean);
const cellsOf = (text = '', delimiter: string): string[] => firstRows(text, delimiter, 1)[0] ?? [];

export function layoutOf(head: string, options: TableOptions): Layout {
  const { idColumn = 'id', header: hasHeader = true, headerLine, delimiter: given } = options;
  const delimiters = given ? [given] : DELIMITERS;
  // Each line keeps its ending, so that their lengths add up to an offset.
  const lines = head.split(/(?<=\n|\r(?!\n))/, headerLine ?? HEADER_LINES);
  if (!hasHeader) return numberedLayout(head, lines, delimiters, idColumn);

  const candidates = lines.flatMap(
    (text, index) => headerAt(index + 1, text, delimiters, idColumn) ?? [],
  );
  const header = candidates.find(({ line }) => line >= (headerLine ?? 1));
  if (!header) throw missingHeader(lines, delimiters, idColumn, headerLine);
  const { line, delimiter, cells } = header;
  const above = lines.slice(0, line - 1);
  const offset = above.join('').length;
  if (!headerLine) {
    refuseRival(header, candidates, lines);
    refuseDataRow(header, above, head.slice(offset));
  }
  const columns = atLine(line, () => columnsOf(cells, idColumn));
  const skipped = above.filter((text) => !isEmptyRow(text)).length;
  if (skipped > 0)
    warn(`skipped ${plural(skipped, 'line')} above the header, which is line ${line}`);
  return { line, offset, delimiter, columns, headings: cells };
}

function headerAt(
  line: number,
  text: string,
  delimiters: string[],
  idColumn: string,
): Header | undefined {
  return delimiters
    .map((delimiter) => {
      const cells = cellsOf(text, delimiter);
      const idIndex = cells.findIndex((cell) => simplified(cell) === simplified(idColumn));
      return { line, delimiter, cells, idIndex };
    })
    .find(({ idIndex }) => idIndex !== -1);
}

function missingHeader(
  lines: string[],
  delimiters: string[],
  idColumn: string,
  headerLine?: number,
): Error {
  const byHeading = "give --id-column the ids' heading";
  if (headerLine) return faultAt(headerLine, `this has no column "${idColumn}"; ${byHeading}`);
  const jsonLine = lines.findIndex((text) => /^\s*(\[\s*)?\{\s*("|$)/.test(text)) + 1;
  if (jsonLine > 1 && !isEmptyRow(lines[0]))
    return faultAt(1, 'JSON must have nothing around it; delete any comment, title or code fence');
  const filled = lines.filter((text) => !isEmptyRow(text));
  const hasColumns = filled.some((text) => delimiters.some((each) => text.includes(each)));
  const mayHaveHeader = hasColumns || !kindOf(filled[0]?.trim() ?? '');
  const advice = [
    mayHaveHeader && `if there is a header, ${byHeading}`,
    hasColumns && AS_NUMBERED,
    AS_LINES,
  ];
  return faultAt(
    lines.indexOf(filled[0] ?? '') + 1 || 1,
    `this is neither JSON nor a CSV header with a column "${idColumn}"; ${advice.filter(Boolean).join('; ')}`,
  );
}

/** A note such as `ID;4711` above the table is set apart from it by an empty line. */
function refuseRival(header: Header, candidates: Header[], lines: string[]): void {
  const rival = candidates.find(
    ({ line, cells }) =>
      isEmptyRow(lines[line - 2]) && simplified(`${cells}`) !== simplified(`${header.cells}`),
  );
  if (rival)
    throw faultAt(
      header.line,
      `this and line ${rival.line} both look like the header; name the real one with --header-line`,
    );
}

function refuseDataRow(
  { line, delimiter, cells, idIndex }: Header,
  above: string[],
  table: string,
): void {
  const before = line > 1 ? cellsOf(above.at(-1), delimiter) : undefined;
  const below = firstRows(table, delimiter, HEADER_LINES).slice(1).filter(isFilled);
  if (!looksLikeData(cells, idIndex, before, below)) return;
  const advice = [
    cells.length > 1 ? AS_NUMBERED : AS_LINES,
    line > 1 && "if the header is above it, give --id-column the ids' heading",
    `if this is the header, give --header-line ${line}`,
  ];
  throw faultAt(
    line,
    `this looks like data, and not like a header; ${advice.filter(Boolean).join('; ')}`,
  );
}

function numberedLayout(
  head: string,
  lines: string[],
  delimiters: string[],
  idColumn: string,
): Layout {
  if (!/^[1-9]\d*$/.test(idColumn))
    throw new Error("with --no-header, give --id-column the number of the ids' column, from 1");
  const line = lines.findIndex((text) => !isEmptyRow(text)) + 1 || 1;
  const offset = lines.slice(0, line - 1).join('').length;
  const readings = delimiters.map((delimiter) => {
    const rows = firstRows(head.slice(offset), delimiter, HEADER_LINES).filter(isFilled);
    const width = rows[0]?.length ?? 0;
    return { delimiter, rows, width, isEven: rows.every(({ length }) => length === width) };
  });
  const splitting = readings.filter(({ width }) => width > 1);
  const fitting = splitting.length > 1 ? splitting.filter(({ isEven }) => isEven) : splitting;
  if (splitting.length > 1 && fitting.length !== 1)
    throw faultAt(line, 'more than one character may separate the cells; name it with --delimiter');
  const { delimiter, rows, width } = (fitting[0] ?? readings[0]) as (typeof readings)[number];
  // If there is no first row it is broken, and reading it will say how.
  const [first, second] = rows;
  if (first && !first[Number(idColumn) - 1])
    throw faultAt(
      line,
      `this row has nothing in column ${idColumn}; check --id-column, name the separator with --delimiter, or delete the line if it is a title`,
    );
  if (first?.filter(Boolean).length === 1 && second && second.filter(Boolean).length > 1)
    warn(`line ${line} looks like a title, but with --no-header it is taken as a message`);
  return { line, offset, delimiter, columns: numberedColumns(width, Number(idColumn)) };
}
