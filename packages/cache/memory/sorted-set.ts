import { BTreeEx } from 'sorted-btree/extended/index.js';
import { compareUtf8 } from '#core';

export interface Bound<Value> {
  value: Value;
  /** The value itself is outside. */
  isOpen: boolean;
}

export interface Element {
  score: number;
  member: string;
}

const compareElements = (first: Element, second: Element): number =>
  first.score - second.score || compareUtf8(first.member, second.member);

/** Orders its members as a Redis sorted set does. */
export class SortedSet {
  readonly #elements = new Map<string, Element>();
  readonly #tree = new BTreeEx<Element, undefined>(undefined, compareElements);

  get size(): number {
    return this.#elements.size;
  }

  scoreOf(member: string): number | undefined {
    return this.#elements.get(member)?.score;
  }

  /** Returns whether the member is new. */
  add(member: string, score: number): boolean {
    const isNew = !this.delete(member);
    const element = { score, member };
    this.#elements.set(member, element);
    this.#tree.set(element, undefined);
    return isNew;
  }

  delete(member: string): boolean {
    const element = this.#elements.get(member);
    return element !== undefined && this.#tree.delete(element) && this.#elements.delete(member);
  }

  rankOf(member: string): number | null {
    const element = this.#elements.get(member);
    return element ? this.#tree.forRange(this.#tree.minKey() as Element, element, false) : null;
  }

  /** The members from one rank up to, but without, another. */
  slice(start: number, end: number): Element[] {
    const elements: Element[] = [];
    this.#tree.forEachPair((element, _, rank) => {
      if (rank >= end) return { break: true };
      if (rank >= start) elements.push(element);
    });
    return elements;
  }

  *byScore(min: Bound<number>, max: Bound<number>): Generator<Element> {
    for (const element of this.#tree.keys({ score: min.value, member: '' })) {
      if (element.score > max.value || (max.isOpen && element.score === max.value)) return;
      if (!min.isOpen || element.score > min.value) yield element;
    }
  }

  /** For a set whose scores are all 0. */
  *byMember(min: Bound<string>, max: Bound<string>): Generator<Element> {
    for (const element of this.#tree.keys({ score: 0, member: min.value })) {
      if (compareUtf8(element.member, max.value) >= (max.isOpen ? 0 : 1)) return;
      if (!min.isOpen || element.member !== min.value) yield element;
    }
  }
}
