/** What a process shows each shard, to prove that its writes are still there: see lua/lib/last-write.lua. */

/** When the shard's rebuild began, the counter, and the count. Each only grows. */
const numbersIn = (lastWrite: string): number[] => lastWrite.split(' ').slice(1).map(Number);

function isLater(lastWrite: string, other: string): boolean {
  const others = numbersIn(other);
  const differences = numbersIn(lastWrite).map((number, index) => number - (others[index] ?? 0));
  return (differences.find(Boolean) ?? 0) > 0;
}

export class LastWrites {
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
  keepLatest(shard: number, lastWrite: string): void {
    if (isLater(lastWrite, this.of(shard))) this.byShard[shard] = lastWrite;
  }
}
