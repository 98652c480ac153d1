import type { Failure, Reply, Request } from '#contract';
import { persist } from '../delivery/persist.ts';
import { appliedEntries, failureOf, refusalOf, stepOnDeliveries } from '../delivery/steps.ts';
import { zip } from '../lists.ts';
import { leaseMs, workerOf } from '../model/defaults.ts';
import { keyText } from '../model/message.ts';
import { STAMP_LENGTH } from '../model/trail.ts';
import { note } from '../notes.ts';
import type { Context } from '../ports/context.ts';

function resultsOf(failures: (Failure | null)[]): Reply<'extend'> {
  return { results: failures.map((failure) => ({ success: failure === null, failure })) };
}

export async function extend(
  context: Context,
  request: Request<'extend'>,
): Promise<Reply<'extend'>> {
  const { messages, ack_deadline_ms } = request;
  const extensions = messages.map((item) => ({ ...item, breakpoint: item.breakpoint ?? null }));
  const outcomes = await stepOnDeliveries(context, extensions, (batch) =>
    context.cache.leases.extend(
      batch,
      leaseMs(ack_deadline_ms),
      context.token(STAMP_LENGTH),
      workerOf(request),
    ),
  );
  // A lease lives in the cache alone: only a breakpoint has to reach storage.
  const withBreakpoint = outcomes.filter((_, index) => extensions[index]?.breakpoint !== null);
  const results = await persist(context, appliedEntries(withBreakpoint));
  const nowMs = context.now();
  return resultsOf(
    zip(extensions, outcomes).map(
      ([item, outcome]) =>
        refusalOf(outcome, nowMs) ??
        (item.breakpoint === null ? null : failureOf(results.get(keyText(item)))),
    ),
  );
}

export async function release(
  context: Context,
  { messages }: Request<'release'>,
): Promise<Reply<'release'>> {
  const outcomes = await stepOnDeliveries(context, messages, (batch) =>
    context.cache.leases.release(batch),
  );
  note(context, 'RELEASE', appliedEntries(outcomes));
  const nowMs = context.now();
  return resultsOf(outcomes.map((outcome) => refusalOf(outcome, nowMs)));
}
