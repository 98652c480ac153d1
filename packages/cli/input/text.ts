/** Turns a file's bytes into text. */
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';

/** Zip, which .xlsx is too, gzip and .xls. No encoding would make text of them. */
const PACKED = /^(504b0304|1f8b|d0cf11e0)/;
const SIGNATURE_BYTES = 4;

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

/** Libraries know UTF-16 only by its mark. Without one, it shows in the zero byte of a plain letter. */
const unmarkedEncoding = ([first, second]: Uint8Array): string =>
  first === 0 ? 'utf-16be' : second === 0 ? 'utf-16le' : 'utf-8';

export async function* decode(
  bytes: AsyncIterable<Uint8Array>,
  given?: string,
  { fatal = true } = {},
): AsyncGenerator<string> {
  const [head, all] = await peek(bytes, (read) => Buffer.concat(read).length >= SIGNATURE_BYTES);
  const start = Buffer.concat(head);
  if (PACKED.test(start.toString('hex', 0, SIGNATURE_BYTES)))
    throw new Error('the file is a spreadsheet or an archive; unpack it, or save it as CSV');
  const encoding = given ?? getBOMEncoding(start) ?? unmarkedEncoding(start);
  const decoder = new TextDecoder(encoding, { fatal });
  try {
    for await (const chunk of all) yield decoder.decode(chunk, { stream: true });
    yield decoder.decode();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw error;
    throw new Error(
      `the file is not ${encoding.toUpperCase()}; name its encoding, as in --encoding windows-1252`,
    );
  }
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
