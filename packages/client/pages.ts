/** Goes through every page of a listing. */
import type { CallOptions, Connection } from './connection.ts';
import type { DeadLetter, ReplyOf, RequestOf } from './types.ts';

type Listing = 'list-queues' | 'list-messages' | 'find' | 'dlq/list-logs';

export async function* pagesOf<Name extends Listing>(
  connection: Connection,
  name: Name,
  request: RequestOf<Name>,
  options?: CallOptions,
): AsyncGenerator<ReplyOf<Name>> {
  for (let next = request; ; ) {
    const page = await connection.call(name, next, options);
    yield page;
    const { cursor } = page as { cursor: string | null };
    if (cursor === null) return;
    next = { ...request, cursor };
  }
}

export async function* allDeadLetters(
  connection: Connection,
  request: RequestOf<'dlq/read'>,
  options?: CallOptions,
): AsyncGenerator<DeadLetter> {
  for (let { after } = request; ; ) {
    const { entries, next, done } = await connection.call(
      'dlq/read',
      { ...request, after },
      options,
    );
    yield* entries;
    if (done) return;
    after = next;
  }
}
