/**
 * Restores one dead-letter log. It first reads what the log has, and each append holds only if the log has
 * not grown since. So no entry goes in twice, whatever became of an earlier try.
 */
import type { CallOptions, Connection } from '../connection.ts';
import type { ReplyOf, RequestOf } from '../types.ts';
import { logPages } from './export.ts';
import { withoutKind } from './reading.ts';
import type { RecordOf } from './types.ts';

type Letter = RecordOf<'dead_letter'>;

/** The service takes about this many in one step, so more would only be sent again. */
const LETTERS_AT_ONCE = 200;

/** A run id is random for each life of a message, and survives a restore. */
const identityOf = ({ queue, id, runId, deadAtMs }: Omit<Letter, 'kind'>): string =>
  `${deadAtMs} ${runId ?? `${queue}\n${id}`}`;

export class LogRestorer {
  readonly #connection: Connection;
  readonly #log: RecordOf<'log'>;
  readonly #options: CallOptions;
  /** The positions of the log's entries that the export has not shown, so far, by identity. */
  readonly #unmatched = new Map<string, number[]>();
  /** For each reader: the first position here that it must still be given. */
  readonly #firstUnread: number[];
  #lastPosition: number | undefined;
  #hasMovedAny = false;

  constructor(connection: Connection, log: RecordOf<'log'>, options: CallOptions) {
    this.#connection = connection;
    this.#log = log;
    this.#options = options;
    this.#firstUnread = log.readers.map(() => Infinity);
  }

  /** Returns how many it appended. `refusal` is told which letters a request had, and gives the error to throw. */
  async append(
    letters: Letter[],
    refusal: (error: unknown, sent: Letter[]) => unknown,
  ): Promise<number> {
    if (this.#lastPosition === undefined) await this.#catchUp();
    let appended = 0;
    for (
      let missing = this.#withoutPresent(letters);
      missing.length > 0;
      missing = this.#withoutPresent(missing)
    ) {
      const messages = missing.slice(0, LETTERS_AT_ONCE);
      const request = { messages: messages.map(withoutKind) };
      const { positions, lastPosition } = await this.#call(request).catch((error: unknown) => {
        throw refusal(error, messages);
      });
      for (const [index, position] of positions.entries())
        this.#notePosition(messages[index] as Letter, position);
      missing = missing.slice(positions.length);
      appended += positions.length;
      this.#lastPosition = positions.at(-1) ?? this.#lastPosition;
      if (lastPosition !== this.#lastPosition) await this.#catchUp();
    }
    return appended;
  }

  /** For letters that an earlier try appended. Those that have left the log since stay out. */
  async passOver(letters: Letter[]): Promise<void> {
    if (this.#lastPosition === undefined) await this.#catchUp();
    this.#withoutPresent(letters);
  }

  /** Gives the log its end, and returns the readers as they are to be here. */
  async finish(): Promise<RecordOf<'log'>['readers']> {
    await this.#catchUp();
    await this.#call({ through: this.#log.lastPosition });
    // No reader has seen the entries that were here already.
    let firstOwn = Infinity;
    for (const [position = Infinity] of this.#unmatched.values())
      firstOwn = Math.min(firstOwn, position);
    return this.#log.readers.map((reader, index) => {
      const furthest = this.#hasMovedAny ? (this.#lastPosition as number) : reader.position;
      return {
        ...reader,
        position: Math.min(furthest, firstOwn - 1, (this.#firstUnread[index] as number) - 1),
      };
    });
  }

  #call(request: Partial<RequestOf<'restore-log'>>): Promise<ReplyOf<'restore-log'>> {
    const { queuePrefix } = this.#log;
    return this.#connection.call(
      'restore-log',
      { queuePrefix, ifLastPosition: this.#lastPosition, ...request },
      this.#options,
    );
  }

  async #catchUp(): Promise<void> {
    const pages = logPages(
      this.#connection,
      this.#log.queuePrefix,
      this.#lastPosition ?? 0,
      this.#options,
    );
    for await (const { messages, lastPosition } of pages) {
      for (const letter of messages) {
        const identity = identityOf(letter);
        this.#unmatched.set(identity, [...(this.#unmatched.get(identity) ?? []), letter.position]);
      }
      this.#lastPosition = lastPosition;
    }
  }

  #withoutPresent(letters: Letter[]): Letter[] {
    return letters.filter((letter) => {
      const position = this.#unmatched.get(identityOf(letter))?.shift();
      if (position !== undefined) this.#notePosition(letter, position);
      return position === undefined;
    });
  }

  #notePosition(letter: Letter, position: number): void {
    this.#hasMovedAny ||= position !== letter.position;
    for (const [index, reader] of this.#log.readers.entries()) {
      if (letter.position > reader.position)
        this.#firstUnread[index] = Math.min(this.#firstUnread[index] as number, position);
    }
  }
}
