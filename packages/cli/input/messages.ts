/** Streams the messages of a file, each checked by the service's own rules, so that a fault has a line. */
import type { NewMessage } from '#client';
import { ApiError, parseRequest } from '#contract';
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
}

/** For the fields that a record lacks. */
type Defaults = Pick<NewMessage, 'queue' | 'payload'>;

export async function* readMessages(
  bytes: AsyncIterable<Uint8Array>,
  defaults: Defaults,
  { format, encoding, idColumn }: InputOptions,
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
  for await (const { line, json } of records) yield atLine(line, () => toMessage(defaults, json));
}

export function toMessage(defaults: Defaults, json: string): NewMessage {
  // Of two equal keys JSON keeps the later, which is the record's own.
  const members = [`"queue":${JSON.stringify(defaults.queue)}`, json.slice(1, -1).trim()].filter(
    Boolean,
  );
  try {
    // It is in snake_case now, which the service takes as well.
    const own = parseRequest('add', `{"messages":[{${members}}]}`).messages[0];
    const payload = defaults.payload && { ...defaults.payload, ...own?.payload };
    return { ...defaults, ...own, ...(payload && { payload }) } as NewMessage;
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const cause = error.field
      ? error.message.replace(/^messages\[0\]\.?/, '')
      : 'this is not valid JSON';
    throw new Error(cause.startsWith(' ') ? `the message${cause}` : cause);
  }
}
