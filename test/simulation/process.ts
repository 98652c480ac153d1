import { Marks } from '#cache/redis/marks';
import { OwedDrops } from '#core';

/**
 * A Lambda or a server, as far as the cache can tell. A call shows the marks that its process had when
 * it was sent, and the process learns of new ones only if the reply arrives.
 */
export class Process {
  readonly owedDrops = new OwedDrops();
  readonly #marks: Marks;

  constructor(readonly name: string) {
    this.#marks = new Marks(name);
  }

  copyOfMarks(): Marks {
    return new Marks(this.name, [...this.#marks.byShard]);
  }

  learn({ byShard }: Marks): void {
    for (const [shard, mark] of byShard.entries()) if (mark) this.#marks.keepLatest(shard, mark);
  }
}
