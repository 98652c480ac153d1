import { BTreeEx } from 'sorted-btree/extended/index.js';
import { compareUtf8 } from '#core';

export interface Bound<Value> {
  value: Value;
  /** The value itself is outside. */
  isOpen: boolean;
}

export interface Place {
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

  scoreOf(member: string): number | undefined {
    return this.#places.get(member)?.score;
  }

  /** Returns whether the member is new. */
  add(member: string, score: number): boolean {
    const isNew = !this.delete(member);
    const place = { score, member };
    this.#places.set(member, place);
    this.#tree.set(place, undefined);
    return isNew;
  }

  delete(member: string): boolean {
    const place = this.#places.get(member);
    return place !== undefined && this.#tree.delete(place) && this.#places.delete(member);
  }

  rankOf(member: string): number | null {
    const place = this.#places.get(member);
    return place ? this.#tree.forRange(this.#tree.minKey() as Place, place, false) : null;
  }

  /** The members from one rank up to, but without, another. */
  slice(start: number, end: number): Place[] {
    const places: Place[] = [];
    this.#tree.forEachPair((place, _, rank) => {
      if (rank >= end) return { break: true };
      if (rank >= start) places.push(place);
    });
    return places;
  }

  *byScore(min: Bound<number>, max: Bound<number>): Generator<Place> {
    for (const place of this.#tree.keys({ score: min.value, member: '' })) {
      if (place.score > max.value || (max.isOpen && place.score === max.value)) return;
      if (!min.isOpen || place.score > min.value) yield place;
    }
  }

  /** For a set whose scores are all 0. */
  *byMember(min: Bound<string>, max: Bound<string>): Generator<Place> {
    for (const place of this.#tree.keys({ score: 0, member: min.value })) {
      if (compareUtf8(place.member, max.value) >= (max.isOpen ? 0 : 1)) return;
      if (!min.isOpen || place.member !== min.value) yield place;
    }
  }
}
