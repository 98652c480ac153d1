import type { CallOptions, Connection } from '../connection.ts';
import { logPages } from './export.ts';

/** Knows which runs have ended in the dead-letter logs, as far as it has read them. */
export class LogWatch {
  readonly #connection: Connection;
  readonly #options: CallOptions;
  readonly #runIds = new Set<string | undefined>();
  readonly #readThrough = new Map<string, number>();

  constructor(connection: Connection, options: CallOptions) {
    this.#connection = connection;
    this.#options = options;
  }

  async catchUp(prefix: string): Promise<void> {
    for await (const { messages, next } of logPages(
      this.#connection,
      prefix,
      this.#readThrough.get(prefix) ?? 0,
      this.#options,
    )) {
      for (const { runId } of messages) this.#runIds.add(runId);
      this.#readThrough.set(prefix, next);
    }
  }

  has({ runId }: { runId?: string }): boolean {
    return this.#runIds.has(runId);
  }
}
