/** How use cases report what they did. */
import { groupBy } from './lists.ts';
import { describeError } from './model/errors.ts';
import type { MessageKey } from './model/message.ts';
import type { Counter } from './model/stats.ts';
import type { TakenBack } from './ports/cache/leases.ts';
import type { Context } from './ports/context.ts';
import type { AuditEvent, Signal } from './ports/observers.ts';

type Details = Partial<AuditEvent>;

/** Costs nothing while audit is off. */
export function note<T extends MessageKey>(
  context: Context,
  signal: Signal,
  messages: T[],
  detailsOf?: (message: T) => Details,
): void {
  if (messages.length === 0) return;
  context.audit?.(
    messages.map((each) => ({ signal, queue: each.queue, id: each.id, ...detailsOf?.(each) })),
  );
}

export function noteTakenBack(context: Context, takenBack: TakenBack[]): void {
  note(context, 'UNLOCK', takenBack, ({ from }) =>
    from === 'leased' ? { signal: 'TIMEOUT' } : {},
  );
}

export type Amounts = Partial<Record<Counter, number>>;

/** Never fails: a count is not worth a request. */
export async function count(context: Context, byQueue: [queue: string, Amounts][]): Promise<void> {
  const counts = byQueue.flatMap(([queue, amounts]) =>
    Object.entries(amounts).flatMap(([counter, amount]) =>
      amount > 0 ? { queue, counter: counter as Counter, detail: '', amount } : [],
    ),
  );
  if (counts.length === 0) return;
  await context.cache.stats.addCounts(counts).catch((error: unknown) => {
    context.log.warn('Could not count', describeError(error));
  });
}

export function countEach(
  context: Context,
  counters: Counter[],
  messages: MessageKey[],
): Promise<void> {
  const byQueue = [...groupBy(messages, ({ queue }) => queue)];
  return count(
    context,
    byQueue.map(([queue, { length }]) => [
      queue,
      Object.fromEntries(counters.map((each) => [each, length])),
    ]),
  );
}
