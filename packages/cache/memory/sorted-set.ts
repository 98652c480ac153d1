import { BTreeEx } from 'sorted-btree/extended/index.js';
import { compareUtf8 } from '#core';

interface Place {
  score: number;
  member: string;
}

const comparePlaces = (first: Place, second: Place): number =>
  first.score - second.score || compareUtf8(first.member, second.member);

/** Orders its members as a Redis sorted set does. */
export class SortedSet {
  readonly #places = new Map<string, Place>();
  readonly #tree = new BTreeEx<Place, undefined>(undefined, comparePlaces);

  get size(): number {
    return this.#places.size;
  }

  get lowestScore(): number | undefined {
    return this.#tree.minKey()?.score;
  }

  scoreOf(member: string): number | undefined {
    return this.#places.get(member)?.score;
  }

  /** Undefined takes the member out. */
  set(member: string, score: number | undefined): void {
    const old = this.#places.get(member);
    if (old?.score === score) return;
    if (old) this.#tree.delete(old);
    if (score === undefined) {
      this.#places.delete(member);
      return;
    }
    const place = { score, member };
    this.#places.set(member, place);
    this.#tree.set(place, undefined);
  }

  /** The members from this place on. */
  *from(score: number, member: string): Generator<string> {
    for (const place of this.#tree.keys({ score, member })) yield place.member;
  }

  /** The first `limit` members with scores from `min` to `max`. */
  range(min: number, max: number, limit: number): string[] {
    const members: string[] = [];
    for (const { score, member } of this.#tree.keys({ score: min, member: '' })) {
      if (score > max || members.length >= limit) break;
      members.push(member);
    }
    return members;
  }
}
