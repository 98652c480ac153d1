import type { Reply, Request } from '#contract';
import { BUDGET_MS, startBudget } from '../../budget.ts';
import { readerLeaseMs } from '../../model/defaults.ts';
import type { Context } from '../../ports/context.ts';
import { erase } from '../counts.ts';
import { commitPosition, forgetPosition, openPosition } from '../readers.ts';
import { cleanConsumed } from '../trim.ts';
import { readRules, scheduleVisit } from '../update.ts';

export async function openReader(
  context: Context,
  { queue_prefix, reader, clean_consumed = false, lease_ms }: Request<'dlq/open'>,
): Promise<Reply<'dlq/open'>> {
  const wanted = { name: reader, cleans: clean_consumed, leaseMs: readerLeaseMs(lease_ms) };
  const { token, position } = await openPosition(context, queue_prefix, wanted);
  await scheduleVisit(context, queue_prefix);
  return { token, position };
}

export async function commit(
  context: Context,
  request: Request<'dlq/commit'>,
): Promise<Reply<'dlq/commit'>> {
  const { queue_prefix, position = 0, close } = request;
  const [reader, ledger] = await commitPosition(context, request);
  if (position > reader.position || close) await scheduleVisit(context, queue_prefix);
  if (!reader.cleans) return { cleaned_segments: 0, cleaned_events: 0 };
  // The reader cannot count on its renewal until this has answered.
  const hasTime = startBudget(context, Math.min(BUDGET_MS, reader.leaseMs / 4));
  const rules = await readRules(context, queue_prefix);
  const { segments, events } = await cleanConsumed(context, ledger, rules, hasTime);
  return { cleaned_segments: segments, cleaned_events: events };
}

export async function deleteReader(
  context: Context,
  { queue_prefix, reader }: Request<'dlq/delete-reader'>,
): Promise<Reply<'dlq/delete-reader'>> {
  const success = await forgetPosition(context, queue_prefix, reader);
  if (success) await scheduleVisit(context, queue_prefix);
  return { success };
}

export async function deleteLetters(
  context: Context,
  { queue_prefix, positions }: Request<'dlq/delete'>,
): Promise<Reply<'dlq/delete'>> {
  const deleted = await erase(context, queue_prefix, positions);
  context.audit?.(
    positions.map((position) => ({ signal: 'DELETE_DEAD_LETTER', queue: queue_prefix, position })),
  );
  return { deleted };
}
