/**
 * Decides what becomes of each message that a pull brings. Most are started at once. A suspect is run
 * alone: only when every other lease of the process has been settled or released.
 */
import { DeckardError } from '../errors.ts';
import type { Delivery } from '../types.ts';
import type { Gate } from './gate.ts';
import type { Lease, Leases } from './leases.ts';
import type { WorkerSettings } from './options.ts';
import type { Pulled, Puller } from './puller.ts';
import { OVERDUE_LEASES, type Runner } from './runner.ts';
import type { Settler } from './settler.ts';
import { Suspects } from './suspects.ts';

export interface DispatcherParts<Payload> {
  settings: WorkerSettings;
  gate: Gate;
  puller: Puller<Payload>;
  leases: Leases;
  runner: Runner<Payload>;
  settler: Settler;
  stopping: AbortSignal;
}

export interface PullManner {
  waitMs?: number;
  /** A woken worker would rather leave new work to the next bell. */
  isFinishing?: boolean;
}

export class Dispatcher<Payload> {
  readonly #parts: DispatcherParts<Payload>;
  readonly #suspects: Suspects;

  constructor(parts: DispatcherParts<Payload>) {
    this.#parts = parts;
    this.#suspects = new Suspects(parts.settings);
  }

  /** The gate must be open. Returns undefined if the pull failed. */
  async pull(
    amount: number,
    { waitMs, isFinishing }: PullManner,
  ): Promise<Pulled<Payload> | undefined> {
    const { gate, puller, runner } = this.#parts;
    const skip = gate.mayClose ? undefined : this.#suspects.skip;
    const leave = gate.enter();
    try {
      const pulled = await puller.pull({ amount, waitMs, ...skip }, runner.unsettled, isFinishing);
      if (pulled) await this.#dispatch(pulled, leave);
      return pulled;
    } finally {
      leave();
    }
  }

  /** Whether a suspect that was released may be waiting, and could be run now. */
  get hasLead(): boolean {
    return this.#parts.gate.mayClose && this.#suspects.hasLead;
  }

  /**
   * Empties the process, and then pulls one suspect and runs it. Pulling them one at a time spares a
   * batch of them from being pulled and released again for each.
   */
  followLead(): Promise<void> {
    const { gate, puller, leases, runner, settings, stopping } = this.#parts;
    const lead = this.#suspects.takeLead();
    return this.#behindClosedGate(async () => {
      if (!(await gate.waitUntilEmpty(settings.leaseMs, stopping))) return;
      const pulled = await puller.pull({ amount: 1, ...lead });
      const message = pulled?.messages[0];
      if (!message) return;
      if (!this.#mayStart(pulled.sentAtMs)) return this.#release([message], pulled.sentAtMs);
      const lease = leases.hold(message, pulled.sentAtMs);
      if (!this.#suspects.includes(message)) return runner.start(message, lease);
      this.#suspects.addLead(message);
      await this.#runAlone(message, lease);
    });
  }

  async #dispatch({ messages, sentAtMs }: Pulled<Payload>, leaveGate: () => void): Promise<void> {
    const { gate, leases, runner } = this.#parts;
    // Such a service refuses the verdicts, so each message would run again whenever its lease ended.
    if (messages.some(({ createdAtMs }) => createdAtMs === undefined)) {
      await this.#release(messages, sentAtMs);
      throw new DeckardError(
        'unsupported',
        'this worker needs a service of 0.3.0 or later: upgrade the service first',
      );
    }
    if (!gate.isOpen || !this.#mayStart(sentAtMs)) return this.#release(messages, sentAtMs);
    const suspects = messages.filter((message) => this.#suspects.includes(message));
    if (suspects.length > 0 && gate.mayClose)
      return this.#behindClosedGate(() =>
        this.#isolateOne(suspects, messages, sentAtMs, leaveGate),
      );

    if (suspects.length > 0) this.#suspects.skipForNow(suspects);
    const unstarted: Delivery<Payload>[] = [];
    for (const message of messages) {
      // A handler may stop the worker, or block the event loop, before the next has started.
      if (suspects.includes(message) || !this.#mayStart(sentAtMs)) unstarted.push(message);
      else runner.start(message, leases.hold(message, sentAtMs));
    }
    await this.#release(unstarted, sentAtMs);
  }

  /** Keeps at most one suspect. The rest of its pull goes back, where other workers can take it. */
  async #isolateOne(
    suspects: Delivery<Payload>[],
    messages: Delivery<Payload>[],
    sentAtMs: number,
    leaveGate: () => void,
  ): Promise<void> {
    const { gate, leases, settings, stopping } = this.#parts;
    leaveGate();
    const kept = suspects.find(
      (each) => gate.occupants === 0 || this.#suspects.mayWaitLeased(each),
    );
    if (!kept) return this.#release(messages, sentAtMs);
    const lease = leases.hold(kept, sentAtMs);
    await this.#release(
      messages.filter((message) => message !== kept),
      sentAtMs,
    );
    const isAlone = await gate.waitUntilEmpty(settings.leaseMs, stopping);
    if (isAlone && !lease.abort.signal.aborted && this.#mayStart(lease.sinceMs))
      return this.#runAlone(kept, lease);
    leases.stopExtending(lease);
    this.#suspects.skipForNow([kept]);
    await this.#release([kept], lease.sinceMs);
  }

  /** A suspect that hangs must not stop the process for ever, so once it is overdue others may run. */
  async #runAlone(suspect: Delivery<Payload>, lease: Lease): Promise<void> {
    const { gate, runner, settings } = this.#parts;
    runner.start(suspect, lease);
    await gate.waitUntilEmpty(OVERDUE_LEASES * settings.leaseMs);
  }

  async #behindClosedGate(work: () => Promise<void>): Promise<void> {
    const { gate } = this.#parts;
    gate.close();
    await work().finally(() => gate.open());
  }

  #mayStart(sinceMs: number): boolean {
    return !this.#parts.stopping.aborted && this.#parts.leases.hasTimeLeft(sinceMs);
  }

  #release(messages: Delivery<Payload>[], sinceMs: number): Promise<void> {
    this.#suspects.noteReleased(messages.filter((message) => this.#suspects.includes(message)));
    return this.#parts.settler.release(messages, sinceMs);
  }
}
