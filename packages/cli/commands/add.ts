import { createReadStream } from 'node:fs';
import { type Command, Option } from 'commander';
import { DeckardError, type NewMessage } from '#client';
import { type InputOptions, readMessages, toMessage } from '../input/messages.ts';
import { define, sessionOf } from '../session.ts';
import { withProgress } from '../terminal/dialogue.ts';
import { plural } from '../terminal/text.ts';
import * as values from '../values.ts';

const MINUTE_MS = 60_000;

interface Options extends InputOptions {
  id?: string;
  file?: string;
  payload?: string;
  metadata?: string;
  stringPayload?: string;
  description?: string;
  breakpoint?: string;
  score?: number;
  delay?: number;
  ttl?: number;
  reschedule?: boolean;
}

export function addCommand(program: Command): void {
  define(
    program,
    'add <queue> [file]',
    'Add one message, or all those of a JSON Lines, JSON or CSV file, or of standard input',
    `add pages --id /news --payload '{"depth": 1}' --delay 15m`,
    'add sync --id acme --reschedule --score 0',
    'add pages pages.csv --ttl 7d',
    'add pages < pages.jsonl',
  )
    .option('--id <id>', 'the id of one message')
    .option('--file <file>', 'the same as [file]; - is standard input')
    .option('--payload <json>', 'a JSON object', values.jsonObject)
    .option('--metadata <json>', 'a JSON object of strings', values.jsonObject)
    .option('--string-payload <text>', 'any text')
    .option('--description <text>', 'any text')
    .option('--breakpoint <text>', 'the first breakpoint')
    .option('--score <number>', 'the lowest goes first (default: now)', values.score)
    .option('--delay <duration>', 'start locked for this long', values.duration)
    .option('--ttl <duration>', 'expire after this long', values.duration)
    .option('--reschedule', 'apply --score and --delay to a message that exists')
    .addOption(
      new Option('--format <format>', "the file's format (default: by its content)").choices([
        'json',
        'jsonl',
        'csv',
      ]),
    )
    .option('--encoding <name>', 'such as windows-1252 (default: UTF-8 or UTF-16)')
    .option('--id-column <name>', 'the CSV column that holds ids (default: id)')
    .action(add);
}

async function add(
  queue: string,
  given: string | undefined,
  options: Options,
  command: Command,
): Promise<void> {
  const { id, file = given } = options;
  if (id !== undefined && file !== undefined) command.error('error: give either --id or a file');
  if (id === undefined && file === undefined && process.stdin.isTTY)
    command.error('error: give --id, a file, or standard input');

  const { deckard, output } = sessionOf(command);
  const first = toMessage({ queue }, jsonOf(options));
  const { id: _, ...defaults } = first;
  const bytes = (): AsyncIterable<Uint8Array> =>
    file === undefined || file === '-' ? process.stdin : createReadStream(file);
  let elsewhere = 0;
  async function* messages(): AsyncGenerator<NewMessage> {
    for await (const message of id === undefined
      ? readMessages(bytes(), defaults, options)
      : [first]) {
      if (message.queue !== queue) elsewhere++;
      yield message;
    }
  }

  let counts = { createdCount: 0, updatedCount: 0 };
  const total = (): string => plural(counts.createdCount + counts.updatedCount, 'message');
  process.once('SIGINT', () => {
    console.error(`\ndeckard: interrupted. ${total()} went in before that, and some more may have`);
    process.kill(process.pid, 'SIGINT');
  });
  try {
    await withProgress((report) =>
      deckard.add(
        { messages: messages() },
        {
          onProgress(latest) {
            counts = latest;
            report(`Added ${total()}`);
          },
        },
      ),
    );
  } catch (error) {
    if (id !== undefined) throw error;
    if (output.isJson) await output.result(counts, '');
    const isInDoubt = error instanceof DeckardError && error.code === 'unavailable';
    throw new Error(
      `${(error as Error).message}. ${total()} went in before that${isInDoubt ? ', and some more may have' : ''}`,
    );
  }
  await output.result(
    counts,
    `Added ${total()}: ${counts.createdCount} new, ${counts.updatedCount} updated${elsewhere > 0 ? `; ${elsewhere} named another queue, and went there` : ''}`,
  );
}

/** The options as a message. For a file they are defaults, and the id stands in for its own. */
function jsonOf(options: Options): string {
  const {
    id = '-',
    payload = 'null',
    metadata = 'null',
    stringPayload,
    description,
    breakpoint,
    score,
    delay,
    ttl,
    reschedule,
  } = options;
  const plain = {
    id,
    stringPayload,
    description,
    breakpoint,
    score,
    delayMs: delay,
    ttlMinutes: ttl && ttl / MINUTE_MS,
    reschedule,
  };
  return `${JSON.stringify(plain).slice(0, -1)},"payload":${payload},"metadata":${metadata}}`;
}
