import { createHash } from 'node:crypto';
import { LIMITS } from '#contract';
import type { Source } from './source.ts';

/** Leaves room for the place that has been reached. */
const MAX_REJECTED_BYTES = LIMITS.bookmarkPlaceBytes - 4096;

const bytesOf = (place: string): number => Buffer.byteLength(JSON.stringify(place)) + 1;

const isAfter = (place: string, other: string): boolean =>
  Buffer.from(place).compare(Buffer.from(other)) > 0;

/** The name starts with the version of the bookmark's format. */
export const bookmarkNameOf = ({ identity }: Source): string =>
  `v1-${createHash('sha256').update(identity).digest('hex')}`;

/** How far a source has been imported: every document up to one place, except those that were rejected. */
export class Bookmark {
  #reached: string;
  readonly #rejected: Set<string>;
  #rejectedBytes: number;

  constructor(text?: string | null) {
    const [reached, ...rejected]: [string, ...string[]] = text ? JSON.parse(text) : [''];
    this.#reached = reached;
    this.#rejected = new Set(rejected);
    this.#rejectedBytes = rejected.reduce((sum, place) => sum + bytesOf(place), 0);
  }

  isDone(place: string): boolean {
    return !(isAfter(place, this.#reached) || this.#rejected.has(place));
  }

  /** A later run takes a rejected document if it has been corrected. */
  markRejected(place: string): void {
    const bytes = this.#rejectedBytes + bytesOf(place);
    if (this.#rejected.has(place) || this.isDone(place) || bytes > MAX_REJECTED_BYTES) return;
    this.#rejected.add(place);
    this.#rejectedBytes = bytes;
  }

  markSent(place: string): void {
    if (this.#rejected.delete(place)) this.#rejectedBytes -= bytesOf(place);
    if (isAfter(place, this.#reached)) this.#reached = place;
  }

  toString(): string {
    return JSON.stringify([this.#reached, ...this.#rejected]);
  }
}
