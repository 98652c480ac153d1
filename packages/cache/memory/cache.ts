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
  type LogVisit,
  type MessageKey,
  type MessageRecord,
  type Outcome,
  type RebuildStep,
  type Reclaimed,
  receiptOf,
  type Settings,
  type Settle,
  STEP_LIMIT,
  stampOf,
  type UpkeepTask,
} from '#core';
import { Contents } from './contents.ts';
import type { MemoryQueue } from './queue.ts';
import {
  isLeasedWith,
  type Moment,
  readied,
  requeued,
  settled,
  settledAs,
  stepped,
} from './transitions.ts';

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
    const lacksSettings = this.#contents.lacksSettings(request.queue);
    return this.#change(request.queue, (queue, moment) => {
      let taken = { entries: [] as Entry[], spent: [] as Entry[], cutShort: false };
      if (!lacksSettings) {
        const { spent } = queue.reclaim('leased', request.stamp, moment);
        queue.reclaim('locked', request.stamp, moment);
        taken = { ...queue.lease(request, moment.nowMs), spent };
      }
      const { nextDueAtMs } = queue;
      return { ...taken, lacksSettings, nowMs: moment.nowMs, nextDueAtMs, recovered };
    });
  }

  async settle(settles: Settle[], stamp: string): Promise<Outcome[]> {
    return this.#each(settles, (settle, entry, put, nowMs) => {
      if (!entry) return false;
      const isOwn = settle.receipt === receiptOf(entry);
      if (entry.phase !== 'leased') return isOwn && entry.state.settledAs === settledAs(settle);
      const moment = { nowMs, settings: this.#contents.settingsOf(entry.queue) };
      return (isOwn || settle.receipt === null) && put(settled(entry, settle, stamp, moment));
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
      if (entry) this.#change(entry.queue, (queue, { nowMs }) => queue.condemn([entry], nowMs));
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

  async configure(settings: Settings[]): Promise<void> {
    for (const each of settings) this.#contents.configure(each, this.#now());
  }

  async unspreadPrefixes(limit: number): Promise<string[]> {
    return [...this.#contents.spreading.keys()].sort(compareUtf8).slice(0, limit);
  }

  async spread(prefix: string): Promise<boolean> {
    return this.#contents.spread(prefix, this.#now());
  }

  async count(queue: string | null): Promise<{ count: number; recovered: boolean }> {
    const { size, queues, recovered } = this.#contents;
    return { count: queue === null ? size : (queues.get(queue)?.size ?? 0), recovered };
  }

  async dueQueues(task: UpkeepTask, limit: number, skipped: string[] = []): Promise<string[]> {
    if (task === 'max-elements' && !this.#contents.recovered) return [];
    const offset = skipped.length;
    return this.#contents.agenda[task].range(0, this.#now(), offset + limit).slice(offset);
  }

  async reclaim(name: string, phase: 'leased' | 'locked', stamp: string): Promise<Reclaimed> {
    return this.#change(name, (queue, moment) => queue.reclaim(phase, stamp, moment));
  }

  async claimDying(name: string, limit: number): Promise<Entry[]> {
    return this.#change(name, (queue, { nowMs }) => queue.claimDying(limit, nowMs));
  }

  async hold(keys: MessageKey[]): Promise<Outcome[]> {
    return this.#each(
      keys,
      (_, entry, put, nowMs) => entry?.phase === 'dying' && put(requeued(entry, nowMs)),
    );
  }

  async scheduleLogs(visits: LogVisit[]): Promise<void> {
    const { logs } = this.#contents;
    for (const { prefix, atMs, replaces } of visits) {
      const plannedMs = logs.scoreOf(prefix) ?? Infinity;
      if (atMs < plannedMs || plannedMs === replaces) logs.set(prefix, atMs);
    }
  }

  async takeDueLogs(limit: number, retryMs: number): Promise<LogVisit[]> {
    const { logs } = this.#contents;
    const nowMs = this.#now();
    const due = logs.range(0, nowMs, limit).map((prefix) => ({ prefix, atMs: nowMs + retryMs }));
    for (const { prefix, atMs } of due) logs.set(prefix, atMs);
    return due;
  }

  async sweep(name: string): Promise<Entry[]> {
    return this.#change(name, (queue, { nowMs }) => queue.sweep(nowMs));
  }

  async evict(name: string): Promise<Entry[]> {
    if (!this.#contents.recovered) return [];
    return this.#change(name, (queue, { nowMs, settings }) => {
      const excess = queue.size - (settings.max_elements || Infinity);
      return queue.condemn(queue.firstToEvict(Math.min(excess, STEP_LIMIT)), nowMs);
    });
  }

  async queueNames(after: string, limit: number, prefix?: string): Promise<string[]> {
    return this.#contents.names(after, limit, prefix);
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

  #change<T>(name: string, change: (queue: MemoryQueue, moment: Moment) => T): T {
    return this.#contents.change(name, this.#now(), change);
  }
}
