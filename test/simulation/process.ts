import { LastWrites } from '#cache/redis/last-writes';
import { OwedDrops } from '#core';

/**
 * A Lambda or a server, as far as the cache can tell. A call shows the last writes that its process had when
 * it was sent, and the process learns of new ones only if the reply arrives.
 */
export class Process {
  readonly owedDrops = new OwedDrops();
  readonly #lastWrites: LastWrites;

  constructor(readonly name: string) {
    this.#lastWrites = new LastWrites(name);
  }

  copyOfLastWrites(): LastWrites {
    return new LastWrites(this.name, [...this.#lastWrites.byShard]);
  }

  learn({ byShard }: LastWrites): void {
    for (const [shard, lastWrite] of byShard.entries())
      if (lastWrite) this.#lastWrites.keepLatest(shard, lastWrite);
  }
}
