/** Turns a file's bytes into text. */
import { getBOMEncoding } from '@exodus/bytes/encoding-lite.js';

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

const NOT_TEXT =
  'name its encoding, as in --encoding windows-1252 or utf-16le; if it is a spreadsheet or an archive, save it as CSV or unpack it';

/** In the encoding given, or else that of a byte-order mark, or else UTF-8. */
export async function* decode(
  bytes: AsyncIterable<Uint8Array>,
  given?: string,
  { fatal = true } = {},
): AsyncGenerator<string> {
  const [head, all] = await peek(bytes, (read) => Buffer.concat(read).length > 1);
  const encoding = given ?? getBOMEncoding(Buffer.concat(head)) ?? 'utf-8';
  const decoder = new TextDecoder(encoding, { fatal });
  const refusal = (why: string): Error => new Error(`the file ${why}; ${NOT_TEXT}`);
  function textOf(chunk?: Uint8Array): string {
    let text: string;
    try {
      text = decoder.decode(chunk, { stream: chunk !== undefined });
    } catch {
      throw refusal(`is not ${encoding.toUpperCase()}`);
    }
    if (fatal && text.includes('\0')) throw refusal('holds a zero character, as no text does');
    return text;
  }
  for await (const chunk of all) yield textOf(chunk);
  yield textOf();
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
