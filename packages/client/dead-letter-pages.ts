import type { Connection } from './connection.ts';
import type { DeadLetter, RequestOf } from './types.ts';

/**
 * The entries that match, a page at a time, and how far the search has come. It ends at `through`, or
 * a redrive of messages that die again would go on for ever. That is not left to the service, as an older one cannot do it.
 */
export async function* deadLetterPages(
  connection: Connection,
  request: RequestOf<'dlq/read'>,
  through: number,
  signal?: AbortSignal,
): AsyncGenerator<{ entries: DeadLetter[]; reached: number }> {
  for (let after = request.after ?? 0; after < through; ) {
    const page = await connection.call('dlq/read', { ...request, after }, { signal });
    after = page.done ? through : Math.min(page.next, through);
    yield { entries: page.entries.filter(({ position }) => position <= through), reached: after };
  }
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
