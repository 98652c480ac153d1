/** Turns a file's bytes into text. */
import { faultAt } from './record.ts';

const LINE_END = /\r\n|\r|\n/g;
const ZIP_OR_GZIP = /^(504b0304|1f8b)/;

/** Reads on until `isEnough`, and returns what it has read, and then the whole stream again. */
export async function peek<Chunk>(
  chunks: AsyncIterable<Chunk>,
  isEnough: (head: Chunk[]) => boolean,
): Promise<[head: Chunk[], all: AsyncIterable<Chunk>]> {
  const iterator = chunks[Symbol.asyncIterator]();
  const head: Chunk[] = [];
  while (!isEnough(head)) {
    const { done, value } = await iterator.next();
    if (done) break;
    head.push(value);
  }
  async function* all(): AsyncGenerator<Chunk> {
    try {
      yield* head;
      yield* { [Symbol.asyncIterator]: () => iterator };
    } finally {
      await iterator.return?.();
    }
  }
  return [head, all()];
}

/** By the byte-order mark; or else by the zero bytes that UTF-16 gives plain letters. */
function encodingOf([first, second]: Uint8Array): string {
  if ((first === 0xfe && second === 0xff) || first === 0) return 'utf-16be';
  return (first === 0xff && second === 0xfe) || second === 0 ? 'utf-16le' : 'utf-8';
}

export async function* decode(
  bytes: AsyncIterable<Uint8Array>,
  given?: string,
): AsyncGenerator<string> {
  const [head, all] = await peek(bytes, (chunks) => Buffer.concat(chunks).length >= 2);
  const start = Buffer.concat(head);
  if (ZIP_OR_GZIP.test(start.toString('hex', 0, 4))) {
    throw new Error('the file is a spreadsheet or an archive; save it as CSV, or unpack it');
  }
  const encoding = given ?? encodingOf(start);
  // The lenient decoder shows where the strict one failed.
  const [strict, lenient] = [new TextDecoder(encoding, { fatal: true }), new TextDecoder(encoding)];
  let line = 1;
  let endedInReturn = false;

  function* textOf(chunk?: Uint8Array): Generator<string> {
    const options = { stream: chunk !== undefined };
    let text = lenient.decode(chunk, options);
    let isValid = true;
    try {
      strict.decode(chunk, options);
    } catch {
      [text, isValid] = [text.slice(0, text.indexOf('\uFFFD')), false];
    }
    line += (text.match(LINE_END)?.length ?? 0) - Number(endedInReturn && text.startsWith('\n'));
    endedInReturn = text.endsWith('\r');
    yield text;
    if (!isValid)
      throw faultAt(
        line,
        `this is not ${encoding.toUpperCase()}; name the encoding, as in --encoding windows-1252`,
      );
  }
  for await (const chunk of all) yield* textOf(chunk);
  yield* textOf();
}

/** Not readline, which also ends a line at U+2028, even within a JSON string. */
export async function* linesOf(chunks: AsyncIterable<string>): AsyncGenerator<string> {
  let rest = '';
  for await (const chunk of chunks) {
    rest += chunk;
    if (!/[\r\n]/.test(chunk)) continue;
    // A last \r waits, as it may be half of a \r\n.
    const lines = rest.split(/\r\n|\r(?!$)|\n/);
    rest = lines.pop() as string;
    yield* lines;
  }
  yield rest;
}
