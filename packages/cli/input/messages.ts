/** Streams the messages of a file, each checked by the service's own rules, so that a fault has a line. */
import type { NewMessage } from '#client';
import { toCamelCase } from '#client/camel-case';
import { ApiError, parseRequest } from '#contract';
import { warn } from '../terminal/dialogue.ts';
import { simplified } from './columns.ts';
import { csvRecords, HEADER_LINES } from './csv.ts';
import { jsonRecords, REQUEST_START } from './json.ts';
import { atLine } from './record.ts';
import { decode, peek } from './text.ts';

/** Enough to tell the format and find a header, however long the lines are. */
const HEAD_CHARACTERS = 65_536;

export interface InputOptions {
  format?: 'json' | 'jsonl' | 'csv';
  encoding?: string;
  idColumn?: string;
  /** If given, a message that is wrong is passed over. A fault in the file's own form still ends the reading. */
  onFault?(error: Error): void;
}

type Schedule = NonNullable<NewMessage['schedule']>;

/** For the fields that a record lacks. */
type Defaults = Pick<NewMessage, 'queue' | 'payload' | 'schedule' | 'delayMs' | 'runAtMs'>;

export async function* readMessages(
  bytes: AsyncIterable<Uint8Array>,
  defaults: Defaults,
  { format, encoding, idColumn, onFault }: InputOptions,
): AsyncGenerator<NewMessage> {
  const [chunks, text] = await peek(decode(bytes, encoding), (read) => {
    const head = read.join('');
    return (
      head.length > HEAD_CHARACTERS || head.split('\n', HEADER_LINES + 1).length > HEADER_LINES
    );
  });
  const head = chunks.join('');
  if (head.length <= HEAD_CHARACTERS && head.trim() === '' && chunks.at(-1) === '') return;
  const isCsv = format ? format === 'csv' : !/^\s*(\{|\[\s*[\]{["\d])/.test(head);
  const records = isCsv
    ? csvRecords(text, head, idColumn)
    : jsonRecords(text, REQUEST_START.test(head));
  let hasWarned = false;
  for await (const { line, json } of records) {
    let message: NewMessage | undefined;
    try {
      message = atLine(line, () => toMessage(defaults, json));
    } catch (error) {
      if (!onFault) throw error;
      onFault(error as Error);
    }
    if (!message) continue;
    if (!hasWarned) hasWarned = warnOfStrayZone(message);
    yield message;
  }
}

/** Returns whether there was cause. */
function warnOfStrayZone({ schedule, payload }: NewMessage): boolean {
  if (!schedule?.cron || schedule.timeZone) return false;
  const name = Object.keys(payload ?? {}).find((each) => /^(timezone|tz)$/.test(simplified(each)));
  if (name)
    warn(`"${name}" goes into the payload, so the schedule is in UTC; name it schedule.time_zone`);
  return name !== undefined;
}

export function toMessage({ schedule: fallback, ...defaults }: Defaults, json: string): NewMessage {
  try {
    const schedule = fallback && scheduleOf(json, fallback);
    // Of two equal keys JSON keeps the later.
    const members = [
      `"queue":${JSON.stringify(defaults.queue)}`,
      json.slice(1, -1).trim(),
      schedule !== undefined && `"schedule":${JSON.stringify(schedule)}`,
    ];
    const body = `{"messages":[{${members.filter(Boolean)}}]}`;
    const own = toCamelCase(parseRequest('add', body).messages[0]);
    const hasOwnTime = own?.delayMs || own?.runAtMs;
    const times = hasOwnTime ? { delayMs: undefined, runAtMs: undefined } : {};
    const payload = defaults.payload && { ...defaults.payload, ...own?.payload };
    return { ...defaults, ...times, ...own, ...(payload && { payload }) } as NewMessage;
  } catch (error) {
    if (!(error instanceof ApiError || error instanceof SyntaxError)) throw error;
    const cause =
      error instanceof ApiError && error.field
        ? error.message.replace(/^messages\[0\]\.?/, '')
        : 'this is not valid JSON';
    throw new Error(cause.startsWith(' ') ? `the message${cause}` : cause);
  }
}

/** A record's own schedule, with what it lacks taken from the options: so a file may give only each zone. */
function scheduleOf(json: string, fallback: Schedule): unknown {
  const { everyMs, anchorAtMs, cron, timeZone, jitterMs } = fallback;
  const given = JSON.parse(json).schedule;
  const isOnlyAPart =
    !cron && everyMs === undefined && (anchorAtMs ?? timeZone ?? jitterMs) !== undefined;
  if (given == null && isOnlyAPart) return undefined;
  const own: Schedule = toCamelCase(given ?? fallback);
  if (typeof own !== 'object' || Object.keys(own).length === 0) return own;
  const isCron = own.cron || (cron && !own.everyMs);
  return { ...(isCron ? { cron, timeZone } : { everyMs, anchorAtMs }), jitterMs, ...own };
}
