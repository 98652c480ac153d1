/** A collection of Deckard's, in its database or exported. */
export interface Source {
  /** The same whenever this source is read, and for no other. */
  identity: string;
  /** How many documents there are, if that is known. */
  size?: number;
  documents(): AsyncIterable<SourceDocument>;
}

export interface SourceDocument {
  /** Where the document is, in words for an error message. */
  where: string;
  /** The document's position, as text that sorts by its UTF-8 bytes. A document without one is sent by every run. */
  place?: string;
  /** An error if it could not be parsed. */
  document: unknown;
}
