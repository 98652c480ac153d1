/** Runs the real worker until nothing is due. */
import type { Delivery, Handler, ReplyOf, RequestOf, WorkerOptions, WorkerSummary } from '#client';
import { type CallOptions, Deckard } from '#client';
import { type CallName, LIMITS } from '#contract';
import { chunks } from '#core';
import { AT_ONCE_MS, Rounds } from './rounds.ts';

/** A client whose pulls keep back the messages that have run enough. */
class Draining<Payload> extends Deckard<Payload> {
  readonly keptBack: Delivery[] = [];
  readonly rounds = new Rounds();

  override async call<Name extends CallName>(
    name: Name,
    request: RequestOf<Name>,
    options?: CallOptions,
  ): Promise<ReplyOf<Name>> {
    const reply = await super.call(name, request, options);
    if (name !== 'pull') return reply;
    const { messages: pulled, nowMs } = reply as ReplyOf<'pull'>;
    const messages: Delivery[] = [];
    for (const message of pulled as Delivery[])
      (this.rounds.admit(message, nowMs) ? messages : this.keptBack).push(message);
    if (messages.length > 0 || pulled.length === 0) return { ...reply, messages };
    const withoutSettles = { ...request, acks: undefined, nacks: undefined };
    return { ...reply, ...(await this.call(name, withoutSettles, options)) };
  }
}

export async function drain<Payload>(
  connection: { url: string; token: string },
  options: WorkerOptions,
  handler: Handler<Payload>,
): Promise<WorkerSummary> {
  const deckard = new Draining<Payload>(connection);
  try {
    const summary = await deckard.work({ stopIfIdleMs: AT_ONCE_MS, ...options }, handler).finished;
    if (deckard.rounds.endlessLoop) throw deckard.rounds.endlessLoop;
    return summary;
  } finally {
    const claims = deckard.keptBack.map(({ queue, id, receipt }) => ({ queue, id, receipt }));
    for (const messages of chunks(claims, LIMITS.batchItems)) await deckard.release({ messages });
  }
}
