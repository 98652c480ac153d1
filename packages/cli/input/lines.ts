/** Files with one thing on each line. */
import type { RawRecord } from './record.ts';
import { linesOf } from './text.ts';

/** Trimming also drops the byte-order marks of files that were joined. */
export async function* filledLines(
  chunks: AsyncIterable<string>,
): AsyncGenerator<[line: number, text: string]> {
  let line = 0;
  for await (const each of linesOf(chunks)) {
    const text = each.trim();
    line++;
    if (text) yield [line, text];
  }
}

export async function* lineRecords(chunks: AsyncIterable<string>): AsyncGenerator<RawRecord> {
  for await (const [line, id] of filledLines(chunks)) yield { line, json: JSON.stringify({ id }) };
}
