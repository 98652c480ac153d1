/** Notices a message that comes straight back each time its handler returns, which keeps woken workers running for ever. */
import { DeckardError } from '../errors.ts';
import { steadyNowMs } from '../pause.ts';
import type { Delivery } from '../types.ts';
import type { Report } from './reporter.ts';

const MAX_WATCHED = 1000;

/** An ack that takes this long, or an interval this short, passes for no wait at all. */
const NO_WAIT_MS = 500;

const WARNING =
  'the handler returned with no verdict and the queue has no interval, so this message will run again and again, ' +
  "without end. Call job.done(), set onReturn: 'done', or set interval_ms; onReturn: 'again' ends this warning";

/** One serves all of a warm instance's invocations, and warns once. */
export class EndlessCycles {
  /** By message: its acks, and by the service's clock when it was last acked, as far as this process knows. */
  readonly #acked = new Map<string, { acks: number; atMs: number }>();
  #hasWarned = false;

  /** `leasedAtMs` is by the steady clock. */
  noteReturn(
    message: Delivery<unknown>,
    leaseMs: number,
    leasedAtMs: number,
    report: Report,
  ): void {
    const { queue, id, score, dueAtMs, diagnostics } = message;
    const key = `${queue}\n${id}`;
    const last = this.#acked.get(key);
    // An ack's score is the time from which the message is deliverable again.
    if (last?.acks === diagnostics.acks && score - last.atMs < NO_WAIT_MS && !this.#hasWarned) {
      this.#hasWarned = true;
      report(new DeckardError('endless_cycle', WARNING), message);
    }
    if (this.#acked.size === MAX_WATCHED) this.#acked.clear();
    const atMs = (dueAtMs ?? 0) - leaseMs + steadyNowMs() - leasedAtMs;
    this.#acked.set(key, { acks: diagnostics.acks + 1, atMs });
  }
}
