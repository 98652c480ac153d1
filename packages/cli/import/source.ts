/** A collection of Deckard's, in its database or exported. */
export interface Source {
  /** The same whenever this source is read, and for no other. */
  identity: string;
  /** How many documents there are, if that is known. */
  size?: number;
  documents(): AsyncIterable<Found>;
}

export interface Found {
  /** For people. */
  where: string;
  /** Rises through the source, by its UTF-8 bytes. A document without one is sent by every run. */
  place?: string;
  /** An error if it could not be parsed. */
  document: unknown;
}
