/** What a process shows each shard, to prove that its writes are still there: see lua/lib/marks.lua. */

/** When the shard's rebuild began, the seat, and the count. Each only grows. */
const numbersIn = (mark: string): number[] => mark.split(' ').slice(1).map(Number);

function isLater(mark: string, other: string): boolean {
  const others = numbersIn(other);
  const differences = numbersIn(mark).map((number, index) => number - (others[index] ?? 0));
  return (differences.find(Boolean) ?? 0) > 0;
}

export class Marks {
  readonly #process: string;
  readonly byShard: string[];

  constructor(process: string, byShard: string[] = []) {
    this.#process = process;
    this.byShard = byShard;
  }

  of(shard: number): string {
    return this.byShard[shard] || this.#process;
  }

  /** Replies can overtake each other. */
  keepLatest(shard: number, mark: string): void {
    if (isLater(mark, this.of(shard))) this.byShard[shard] = mark;
  }
}
