import { createHash, hash } from 'node:crypto';
import { LIMITS } from '#contract';
import type { Source, SourceDocument } from './source.ts';

/** Leaves room for the place that has been reached. */
const MAX_REJECTED_BYTES = LIMITS.bookmarkPlaceBytes - 4096;

const bytesOf = (place: string): number => Buffer.byteLength(JSON.stringify(place)) + 1;

const isAfter = (place: string, other: string): boolean =>
  Buffer.from(place).compare(Buffer.from(other)) > 0;

/** The name starts with the version of the bookmark's format. */
export const bookmarkNameOf = ({ identity }: Source): string =>
  `v1-${createHash('sha256').update(identity).digest('hex')}`;

/** A number, so that those of many documents can be combined in any order. */
export const fingerprintOf = ({ document }: SourceDocument): string =>
  `0x${hash('sha256', JSON.stringify(document)).slice(0, 16)}`;

/** How far a source has been imported: every document up to one place, except those that were rejected. */
export class Bookmark {
  #reached: string;
  readonly #rejected: Set<string>;
  #rejectedBytes: number;
  /** Of the documents that are done. Undefined if some are done that it does not cover. */
  #fingerprint: bigint | undefined;
  /** Of the documents that earlier runs did, less those that this run has found unchanged. */
  #unseen: bigint | undefined;

  constructor(text?: string | null) {
    const saved = text ? JSON.parse(text) : { places: [''], fingerprint: '0' };
    // Version 0.2.0 saved only the places.
    const [reached, ...rejected]: [string, ...string[]] = saved.places ?? saved;
    this.#fingerprint = saved.fingerprint === undefined ? undefined : BigInt(saved.fingerprint);
    this.#unseen = this.#fingerprint;
    this.#reached = reached;
    this.#rejected = new Set(rejected);
    this.#rejectedBytes = rejected.reduce((sum, place) => sum + bytesOf(place), 0);
  }

  isDone(place: string): boolean {
    return !(isAfter(place, this.#reached) || this.#rejected.has(place));
  }

  /** For each document that is done. */
  noteSeen(each: SourceDocument): void {
    if (this.#unseen !== undefined) this.#unseen ^= BigInt(fingerprintOf(each));
  }

  /** Once all of the source is read: whether what earlier runs sent has since been changed there, or removed. */
  get isOutdated(): boolean {
    return Boolean(this.#unseen);
  }

  /** A later run takes a rejected document if it has been corrected. */
  markRejected(place: string): void {
    const bytes = this.#rejectedBytes + bytesOf(place);
    if (this.#rejected.has(place) || this.isDone(place)) return;
    if (bytes > MAX_REJECTED_BYTES) {
      this.#fingerprint = undefined;
      return;
    }
    this.#rejected.add(place);
    this.#rejectedBytes = bytes;
  }

  markSent(place: string, fingerprint: string): void {
    if (this.#fingerprint !== undefined) this.#fingerprint ^= BigInt(fingerprint);
    if (this.#rejected.delete(place)) this.#rejectedBytes -= bytesOf(place);
    if (isAfter(place, this.#reached)) this.#reached = place;
  }

  toString(): string {
    return JSON.stringify({
      places: [this.#reached, ...this.#rejected],
      fingerprint: this.#fingerprint?.toString(),
    });
  }
}
