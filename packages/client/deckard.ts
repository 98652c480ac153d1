import { Connection } from './connection.ts';
import {
  type DeadLetterHandler,
  type ReaderOptions,
  type ReaderSummary,
  readDeadLetters,
} from './dead-letter-reader.ts';

export class Deckard extends Connection {
  /** Hands each dead letter past the reader's saved position to `handler`, in order. */
  readDeadLetters(options: ReaderOptions, handler: DeadLetterHandler): Promise<ReaderSummary> {
    return readDeadLetters(this, options, handler);
  }
}
