/** Runs the real worker until nothing is due. */
import type { Delivery, Handler, ReplyOf, RequestOf, WorkerOptions, WorkerSummary } from '#client';
import { type CallOptions, Deckard } from '#client';
import { type CallName, LIMITS } from '#contract';
import { chunks, keyText } from '#core';

/** So that no handler can keep a drain going for ever. */
const MAX_RUNS = 1000;

/**
 * A client whose pulls keep back the messages that would go round for ever: those that come again after
 * an ack with the breakpoint that they had, and any that has had MAX_RUNS.
 */
class Draining<Payload> extends Deckard<Payload> {
  readonly keptBack: Delivery[] = [];
  readonly #runs = new Map<string, { count: number; last: Delivery }>();

  override async call<Name extends CallName>(
    name: Name,
    request: RequestOf<Name>,
    options?: CallOptions,
  ): Promise<ReplyOf<Name>> {
    const reply = await super.call(name, request, options);
    if (name !== 'pull') return reply;
    const pulled = (reply as ReplyOf<'pull'>).messages as Delivery[];
    const messages = pulled.filter((message) => this.#admits(message));
    if (messages.length > 0 || pulled.length === 0) return { ...reply, messages };
    const withoutSettles = { ...request, acks: undefined, nacks: undefined };
    return { ...reply, ...(await this.call(name, withoutSettles, options)) };
  }

  #admits(message: Delivery): boolean {
    const { count = 0, last } = this.#runs.get(keyText(message)) ?? {};
    const isCycle =
      last?.breakpoint === message.breakpoint && message.diagnostics.acks > last.diagnostics.acks;
    if (isCycle || count === MAX_RUNS) {
      this.keptBack.push(message);
      return false;
    }
    this.#runs.set(keyText(message), { count: count + 1, last: message });
    return true;
  }
}

export async function drain<Payload>(
  connection: { url: string; token: string },
  options: WorkerOptions,
  handler: Handler<Payload>,
): Promise<WorkerSummary> {
  const deckard = new Draining<Payload>(connection);
  try {
    return await deckard.work({ stopIfIdleMs: 0, ...options }, handler).finished;
  } finally {
    const claims = deckard.keptBack.map(({ queue, id, receipt }) => ({ queue, id, receipt }));
    for (const messages of chunks(claims, LIMITS.batchItems)) await deckard.release({ messages });
  }
}
