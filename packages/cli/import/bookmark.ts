import { createHash } from 'node:crypto';
import { LIMITS } from '#contract';
import type { Source } from './source.ts';

/** Leaves room for the place that has been reached. */
const MAX_OWED_BYTES = LIMITS.bookmarkPlaceBytes - 4096;

const bytesOf = (place: string): number => Buffer.byteLength(JSON.stringify(place)) + 1;

const isAfter = (place: string, other: string): boolean =>
  Buffer.from(place).compare(Buffer.from(other)) > 0;

/** With the version of a bookmark's text. */
export const bookmarkNameOf = ({ identity }: Source): string =>
  `v1-${createHash('sha256').update(identity).digest('hex')}`;

/** What is done of a source: all up to one place, but for the documents that were rejected. */
export class Bookmark {
  #reached: string;
  readonly #owed: Set<string>;
  #owedBytes: number;

  constructor(text?: string | null) {
    const [reached, ...owed]: [string, ...string[]] = text ? JSON.parse(text) : [''];
    this.#reached = reached;
    this.#owed = new Set(owed);
    this.#owedBytes = owed.reduce((sum, place) => sum + bytesOf(place), 0);
  }

  isDone(place: string): boolean {
    return !(isAfter(place, this.#reached) || this.#owed.has(place));
  }

  /** So that a later run takes the document if it has been corrected. */
  owe(place: string): void {
    const bytes = this.#owedBytes + bytesOf(place);
    if (this.#owed.has(place) || this.isDone(place) || bytes > MAX_OWED_BYTES) return;
    this.#owed.add(place);
    this.#owedBytes = bytes;
  }

  pass(place: string): void {
    if (this.#owed.delete(place)) this.#owedBytes -= bytesOf(place);
    if (isAfter(place, this.#reached)) this.#reached = place;
  }

  toString(): string {
    return JSON.stringify([this.#reached, ...this.#owed]);
  }
}
