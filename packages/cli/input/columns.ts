/** From a table's rows to messages. A column that names no field goes into the payload, as text. */
import { objectIn } from '#contract/json-object';
import { warn } from '../terminal/dialogue.ts';

const quoted = (cell: string): string => JSON.stringify(cell);
const flag = (cell: string): string =>
  /^(true|false)$/i.test(cell) ? cell.toLowerCase() : quoted(cell);

/** `1,500` is one and a half in some countries and fifteen hundred in others, so none is guessed at. */
function number(cell: string, name: string): string {
  if (/^[+-]?[\d.]*\d[,'\u2019\s][\d.,'\u2019\s]+(e[+-]?\d+)?$/i.test(cell.trim()))
    throw new Error(
      `${name} has a decimal comma or a thousands separator; write numbers as 1234.5`,
    );
  return quoted(cell);
}

function object(cell: string, name: string): string {
  if (objectIn(cell)) return cell;
  throw new Error(`${name} must be a JSON object`);
}

const SCHEDULE_PARTS = ['cron', 'time_zone', 'every_ms', 'anchor_at_ms', 'jitter_ms'];

/** A column named `schedule` may well hold something of the user's own, such as "daily". */
const SCHEDULE_CELL = /^$|^\{\s*\}$|^\{.*"(cron|every_ms|everyMs|time_zone|timeZone)"/s;

/** How a cell of each field becomes JSON. The service takes numbers as text. */
const FIELDS: Record<string, (cell: string, name: string) => string> = {
  id: quoted,
  queue: quoted,
  payload: object,
  metadata: object,
  string_payload: quoted,
  description: quoted,
  breakpoint: quoted,
  score: number,
  delay_ms: number,
  run_at_ms: number,
  schedule: object,
  ...Object.fromEntries(
    SCHEDULE_PARTS.map((part) => [`schedule.${part}`, part.endsWith('_ms') ? number : quoted]),
  ),
  ttl_minutes: number,
  timeless: flag,
  reschedule: flag,
};

export const simplified = (name: string): string => name.toLowerCase().replace(/[\s_-]/g, '');

export interface Column {
  name: string;
  isField: boolean;
  /** With no heading to vouch for a column, an empty cell may be only a separator at the row's end. */
  omitsEmpty?: boolean;
}

/** `URL` and `Url` both give the key `url`; `customerId` is left as it is. */
export function columnsOf(cells: string[], idColumn: string): Column[] {
  const columns = cells.map((cell): Column => {
    if (simplified(cell) === simplified(idColumn)) return { name: 'id', isField: true };
    const field = Object.keys(FIELDS).find(
      (name) => name !== 'id' && simplified(name) === simplified(cell),
    );
    return {
      name: field ?? (/\p{Ll}\p{Lu}/u.test(cell) ? cell : cell.toLowerCase()),
      isField: field !== undefined,
    };
  });
  const twice = columns.find(
    ({ name, isField }, index) =>
      name && columns.findIndex((each) => each.name === name && each.isField === isField) < index,
  );
  if (twice) throw new Error(`the column "${twice.name}" comes twice`);
  const stray = columns.find(
    ({ name, isField }) => !isField && /^(cron|everyms)$/.test(simplified(name)),
  );
  if (stray)
    warn(
      `the column "${stray.name}" goes into the payload; to schedule by it, name it schedule.${stray.name}`,
    );
  return columns;
}

/** For a table with no header. Each column but the ids' goes into the payload under its number. */
export const numberedColumns = (count: number, idNumber: number): Column[] =>
  Array.from({ length: count }, (_, index) =>
    index + 1 === idNumber
      ? { name: 'id', isField: true }
      : { name: String(index + 1), isField: false, omitsEmpty: true },
  );

export function toJson(columns: Column[], cells: string[]): string {
  const named = columns.findLastIndex(({ name }) => name) + 1;
  const stray = cells.findIndex((cell, index) => cell && !columns[index]?.name);
  if (stray !== -1)
    throw new Error(
      `cell ${stray + 1} is in none of the table's columns; quote a cell that holds the separator`,
    );
  if (cells.length < named)
    throw new Error(`the table has ${named} columns, and this row only ${cells.length}`);

  const fields = new Map<string, string>();
  const extras: string[] = [];
  for (const [index, { name, isField, omitsEmpty }] of columns.entries()) {
    const cell = cells[index] ?? '';
    if (omitsEmpty && !cell) continue;
    const isText = !isField || (name === 'schedule' && !SCHEDULE_CELL.test(cell));
    if (isText && name) extras.push(`${quoted(name)}:${quoted(cell)}`);
    else if (cell) fields.set(name, (FIELDS[name] as (typeof FIELDS)[string])(cell, name));
  }
  const parts = SCHEDULE_PARTS.flatMap((part) => {
    const json = fields.get(`schedule.${part}`);
    return fields.delete(`schedule.${part}`) ? `"${part}":${json}` : [];
  });
  if (parts.length > 0 && fields.has('schedule'))
    throw new Error('schedule is given whole, and in parts too');
  if (parts.length > 0) fields.set('schedule', `{${parts}}`);
  if (extras.length > 0) {
    const given = fields.get('payload')?.trim().slice(1, -1).trim();
    fields.set('payload', `{${[...(given ? [given] : []), ...extras]}}`);
  }
  return `{${[...fields].map(([name, json]) => `"${name}":${json}`)}}`;
}
