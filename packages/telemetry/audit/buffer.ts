/** On the local server, entries wait in memory for the shipper. */
import { setTimeout as sleep } from 'node:timers/promises';
import { type AuditEntry, describeError, type Log } from '#core';
import type { Auditor } from '../telemetry.ts';

/** About 50 MB. */
const CAPACITY = 100_000;
const BATCH = 1000;

/** Lets a batch gather. */
const GATHER_MS = 200;
const RETRY_MS = 1000;

export class AuditBuffer implements Auditor {
  readonly #entries: AuditEntry[] = [];
  readonly #ship: (entries: AuditEntry[]) => Promise<void>;
  readonly #log: Log;
  #draining: Promise<void> | undefined;
  #isClosing = false;
  #lost = 0;

  constructor(ship: (entries: AuditEntry[]) => Promise<void>, log: Log) {
    this.#ship = ship;
    this.#log = log;
  }

  add(entries: AuditEntry[]): void {
    const kept = entries.slice(0, CAPACITY - this.#entries.length);
    this.#entries.push(...kept);
    this.#lost += entries.length - kept.length;
    this.#draining ??= this.#drain();
  }

  async close(): Promise<void> {
    this.#isClosing = true;
    await this.#draining;
  }

  async #drain(): Promise<void> {
    await sleep(GATHER_MS);
    while (this.#entries.length > 0) {
      const batch = this.#entries.slice(0, BATCH);
      try {
        await this.#ship(batch);
        this.#entries.splice(0, batch.length);
      } catch (error) {
        this.#log.error('Could not ship audit entries', describeError(error));
        if (this.#isClosing) this.#lost += this.#entries.splice(0).length;
        else await sleep(RETRY_MS);
      }
      if (this.#lost > 0) this.#log.error('Audit entries were lost', { count: this.#lost });
      this.#lost = 0;
    }
    this.#draining = undefined;
  }
}
