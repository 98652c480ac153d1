import {
  type Adoption,
  type Cache,
  type Claim,
  compareUtf8,
  type Entry,
  type Extension,
  type Incarnation,
  type Leased,
  type LeaseRequest,
  type MessageKey,
  type MessageRecord,
  type Outcome,
  type QueueSettings,
  type RebuildStep,
  receiptOf,
  type Settle,
  STEP_LIMIT,
  stampOf,
  UPKEEP_TASKS,
  type UpkeepTask,
} from '#core';
import { MemoryQueue } from './queue.ts';
import { SortedSet } from './sorted-set.ts';
import { isLeasedWith, readied, requeued, settled, settledAs, stepped } from './transitions.ts';

/** Everything that the cache would lose in a crash. */
class Contents {
  readonly queues = new Map<string, MemoryQueue>();
  readonly settings = new Map<string, QueueSettings>();
  readonly agenda: Record<UpkeepTask, SortedSet> = {
    timeout: new SortedSet(),
    unlock: new SortedSet(),
    ttl: new SortedSet(),
    'max-elements': new SortedSet(),
  };
  size = 0;
  recovered = false;
  rebuild: (RebuildStep & { claimedUntilMs: number }) | undefined;
  patrol = '';
}

/** Returns whether it applied, and calls `put` to change the entry. */
type Step<T> = (
  item: T,
  entry: Entry | undefined,
  put: (next: Entry | undefined) => true,
  nowMs: number,
) => boolean;

export class MemoryCache implements Cache {
  readonly #now: () => number;
  #contents = new Contents();

  constructor(now: () => number) {
    this.#now = now;
  }

  async index(records: MessageRecord[]): Promise<{ outcomes: Outcome[]; recovered: boolean }> {
    const outcomes = this.#each(records, (record, entry, put, nowMs) => {
      if (!entry) return put(requeued(record, nowMs));
      if (entry.generation === record.generation && entry.revision < record.revision) {
        this.#change(record.queue, (queue) => queue.revise(entry, record, nowMs));
      }
      return false;
    });
    return { outcomes, recovered: this.#contents.recovered || records.length === 0 };
  }

  async read(keys: MessageKey[]): Promise<(Entry | undefined)[]> {
    return keys.map((key) => this.#entry(key));
  }

  async lease(request: LeaseRequest): Promise<Leased> {
    const { recovered } = this.#contents;
    return this.#change(request.queue, (queue, nowMs) => {
      queue.reclaim('leased', nowMs);
      queue.reclaim('locked', nowMs);
      return { ...queue.lease(request, nowMs), nowMs, nextDueAtMs: queue.nextDueAtMs, recovered };
    });
  }

  async settle(settles: Settle[], stamp: string): Promise<Outcome[]> {
    return this.#each(settles, (settle, entry, put, nowMs) => {
      if (!entry) return false;
      const isOwn = settle.receipt === receiptOf(entry);
      if (entry.phase !== 'leased') return isOwn && entry.state.settledAs === settledAs(settle);
      return (isOwn || settle.receipt === null) && put(settled(entry, settle, stamp, nowMs));
    });
  }

  async extend(extensions: Extension[], leaseMs: number, stamp: string): Promise<Outcome[]> {
    return this.#each(extensions, ({ receipt, breakpoint }, entry, put, nowMs) => {
      if (!entry || !isLeasedWith(entry, receipt)) return false;
      const isNew = breakpoint !== null && breakpoint !== entry.state.breakpoint;
      const state = isNew ? { ...stepped(entry.state, stamp), breakpoint } : entry.state;
      return put({ ...entry, state, dueAtMs: nowMs + leaseMs });
    });
  }

  async release(claims: Claim[]): Promise<Outcome[]> {
    return this.#each(claims, ({ receipt }, entry, put) => {
      if (!entry || !isLeasedWith(entry, receipt)) return false;
      return put(readied(entry, { attempt: entry.state.attempt - 1 }));
    });
  }

  async condemn(keys: MessageKey[]): Promise<Outcome[]> {
    return this.#each(keys, (_, entry) => {
      if (entry) this.#change(entry.queue, (queue, nowMs) => queue.condemn([entry], nowMs));
      return entry !== undefined;
    });
  }

  async drop(incarnations: Incarnation[]): Promise<Outcome[]> {
    return this.#each(
      incarnations,
      ({ generation }, entry, put) => entry?.generation === generation && put(undefined),
    );
  }

  async adopt(adoptions: Adoption[]): Promise<Outcome[]> {
    const items = adoptions.map((adoption) => ({ ...adoption.seen, ...adoption }));
    return this.#each(items, ({ seen, record, holdsLease }, entry, put, nowMs) => {
      const isUnchanged =
        entry?.generation === record.generation &&
        entry.revision === seen.revision &&
        entry.phase === seen.phase &&
        entry.state.lease === seen.state.lease &&
        stampOf(entry.state) === stampOf(seen.state);
      if (!isUnchanged) return false;
      const isHeld = this.#contents.queues.get(entry.queue)?.isHeld(entry, nowMs);
      return (holdsLease || !isHeld) && put(requeued(record, nowMs));
    });
  }

  async configure(settings: QueueSettings[]): Promise<void> {
    for (const next of settings) {
      if (next.version <= (this.#contents.settings.get(next.queue)?.version ?? 0)) continue;
      this.#change(next.queue, () => this.#contents.settings.set(next.queue, next));
    }
  }

  async count(queue: string | null): Promise<{ count: number; recovered: boolean }> {
    const { size, queues, recovered } = this.#contents;
    return { count: queue === null ? size : (queues.get(queue)?.size ?? 0), recovered };
  }

  async dueQueues(task: UpkeepTask, limit: number): Promise<string[]> {
    if (task === 'max-elements' && !this.#contents.recovered) return [];
    return this.#contents.agenda[task].range(0, this.#now(), limit);
  }

  async reclaim(name: string, phase: 'leased' | 'locked'): Promise<number> {
    return this.#change(name, (queue, nowMs) => queue.reclaim(phase, nowMs));
  }

  async sweep(name: string): Promise<Entry[]> {
    return this.#change(name, (queue, nowMs) => queue.sweep(nowMs));
  }

  async evict(name: string): Promise<Entry[]> {
    const maxElements = this.#maxElements(name);
    if (!this.#contents.recovered || maxElements === 0) return [];
    return this.#change(name, (queue, nowMs) =>
      queue.condemn(queue.firstToEvict(Math.min(queue.size - maxElements, STEP_LIMIT)), nowMs),
    );
  }

  async queueNames(after: string, limit: number): Promise<string[]> {
    const later = [...this.#contents.queues.keys()].filter((name) => compareUtf8(name, after) > 0);
    return later.sort(compareUtf8).slice(0, limit);
  }

  async entriesOf(name: string, offset: number, limit: number): Promise<Entry[]> {
    const queue = this.#contents.queues.get(name);
    return queue?.firstToEvict(offset + limit).slice(offset) ?? [];
  }

  async nextRebuildStep(
    freshEpoch: string,
    claimMs: number,
  ): Promise<RebuildStep | 'busy' | 'done'> {
    if (this.#contents.recovered) return 'done';
    this.#contents.rebuild ??= { epoch: freshEpoch, cursor: null, claimedUntilMs: 0 };
    const { rebuild } = this.#contents;
    if (claimMs > 0) {
      if (rebuild.claimedUntilMs > this.#now()) return 'busy';
      rebuild.claimedUntilMs = this.#now() + claimMs;
    }
    return { epoch: rebuild.epoch, cursor: rebuild.cursor };
  }

  async finishRebuildStep(step: RebuildStep, cursor: string | null): Promise<void> {
    const { rebuild } = this.#contents;
    if (rebuild?.epoch !== step.epoch || rebuild.cursor !== step.cursor) return;
    this.#contents.rebuild = { epoch: step.epoch, cursor, claimedUntilMs: 0 };
    this.#contents.recovered ||= cursor === null;
  }

  async swapPatrol(expected: string, next: string): Promise<string> {
    if (this.#contents.patrol === expected) this.#contents.patrol = next;
    return this.#contents.patrol;
  }

  async close(): Promise<void> {}

  clear(): void {
    this.#contents = new Contents();
  }

  #entry({ queue, id }: MessageKey): Entry | undefined {
    return this.#contents.queues.get(queue)?.entries.get(id);
  }

  #maxElements(queue: string): number {
    return this.#contents.settings.get(queue)?.maxElements ?? 0;
  }

  #each<T extends MessageKey>(items: T[], step: Step<T>): Outcome[] {
    const nowMs = this.#now();
    const applied = items.map((item) => {
      const put = (next: Entry | undefined): true => {
        this.#change(item.queue, (queue) => queue.put(item.id, next));
        return true;
      };
      return step(item, this.#entry(item), put, nowMs);
    });
    return items.map((item, index) => ({ applied: !!applied[index], entry: this.#entry(item) }));
  }

  /** Every change to a queue goes through here, which keeps the total and the agenda true. */
  #change<T>(name: string, change: (queue: MemoryQueue, nowMs: number) => T): T {
    const contents = this.#contents;
    const queue = contents.queues.get(name) ?? new MemoryQueue();
    const sizeBefore = queue.size;
    const result = change(queue, this.#now());
    contents.size += queue.size - sizeBefore;
    const agenda = queue.agenda(this.#maxElements(name));
    for (const task of UPKEEP_TASKS) contents.agenda[task].set(name, agenda[task]);
    if (queue.entries.size > 0) contents.queues.set(name, queue);
    else contents.queues.delete(name);
    return result;
  }
}
