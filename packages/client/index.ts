export type { CallOptions, ConnectionOptions } from './connection.ts';
export type {
  DeadLetter,
  DeadLetterFilter,
  DeadLetterHandler,
  ReaderOptions,
  ReaderSummary,
} from './dead-letter-reader.ts';
export { Deckard } from './deckard.ts';
export { DeckardError, type DeckardErrorCode } from './errors.ts';
