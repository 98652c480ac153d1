import type { CallOptions, Connection } from './connection.ts';
import type { DeadLetter, ReplyOf, RequestOf } from './types.ts';

export async function* deadLetterPages(
  connection: Connection,
  request: RequestOf<'dlq/read'>,
  options?: CallOptions,
): AsyncGenerator<ReplyOf<'dlq/read'>> {
  for (let { after } = request; ; ) {
    const page = await connection.call('dlq/read', { ...request, after }, options);
    yield page;
    if (page.done) return;
    after = page.next;
  }
}

export async function* allDeadLetters(
  ...search: Parameters<typeof deadLetterPages>
): AsyncGenerator<DeadLetter> {
  for await (const { entries } of deadLetterPages(...search)) yield* entries;
}

/**
 * What "redrive all" is to bring back: for each message the newest entry that matches, in the log's order.
 * Also counts the older ones, which stay.
 */
export async function newestPositions(
  pages: AsyncIterable<{ entries: DeadLetter[] }>,
  toQueue?: string,
): Promise<{ positions: number[]; older: number }> {
  const newest = new Map<string, number>();
  let count = 0;
  for await (const { entries } of pages) {
    for (const { message, position } of entries)
      newest.set(`${toQueue ?? message.queue}\n${message.id}`, position);
    count += entries.length;
  }
  return {
    positions: [...newest.values()].sort((one, other) => one - other),
    older: count - newest.size,
  };
}
