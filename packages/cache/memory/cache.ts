import {
  type Adoption,
  awaitsReschedule,
  type Cache,
  type Census,
  type Claim,
  type Count,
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
  type Outlook,
  type Place,
  type RebuildStep,
  type Reclaimed,
  type Removal,
  receiptOf,
  type Settings,
  type Settle,
  STEP_LIMIT,
  stampOf,
  type Tally,
  type TurnRequest,
  type Turns,
  type UpkeepTask,
} from '#core';
import { Contents, type Opened } from './contents.ts';
import { lease, orNever } from './leasing.ts';
import { isLeasedWith, released, requeued, settled, settledAs, stepped } from './transitions.ts';

/** Returns whether it applied, and calls `put` to change the entry. */
type Step<T> = (
  item: T,
  entry: Entry | undefined,
  put: (next: Entry | undefined) => true,
  opened: Opened,
) => boolean;

export class MemoryCache implements Cache {
  readonly #now: () => number;
  #contents = new Contents();

  constructor(now: () => number) {
    this.#now = now;
  }

  async index(records: MessageRecord[]): Promise<{ outcomes: Outcome[]; recovered: boolean }> {
    const outcomes = this.#each(records, (record, entry, put, { queue, moment }) => {
      if (!entry) return put(requeued(record, moment.nowMs));
      if (entry.generation === record.generation && entry.revision < record.revision) {
        queue.revise(entry, record, moment.nowMs);
      }
      return false;
    });
    return { outcomes, recovered: this.#contents.recovered || records.length === 0 };
  }

  async read(keys: MessageKey[]): Promise<(Entry | undefined)[]> {
    return this.#each(keys, () => false).map(({ entry }) => entry);
  }

  async nextTurns({ prefix, limit, after, countsIfEmpty }: TurnRequest): Promise<Turns & Outlook> {
    const { lines, recovered } = this.#contents;
    const outlook = { nowMs: this.#now(), nextDueAtMs: null, recovered };
    const isPaused = this.#contents.isPaused({ level: 'prefix', name: prefix });
    const turns = isPaused
      ? { queues: [], isAll: true }
      : lines.next(prefix, limit, after, outlook.nowMs);
    if (turns.queues.length > 0) return { ...outlook, ...turns };
    if (countsIfEmpty && recovered) this.#change(prefix, ({ queue }) => queue.count('empty_pull'));
    return {
      ...outlook,
      ...turns,
      nextDueAtMs: isPaused ? null : orNever(lines.nextDueAtMs(prefix)),
    };
  }

  async lease(request: LeaseRequest): Promise<Leased> {
    return lease(this.#contents, request, this.#now());
  }

  async settle(settles: Settle[], stamp: string): Promise<Outcome[]> {
    return this.#each(settles, (settle, entry, put, { queue, moment }) => {
      if (!entry) return false;
      const isOwn = settle.receipt === receiptOf(entry);
      if (entry.phase !== 'leased') return isOwn && entry.state.settledAs === settledAs(settle);
      if (!isOwn && settle.receipt !== null) return false;
      queue.bear(settle, moment.nowMs);
      return put(settled(entry, settle, stamp, moment));
    });
  }

  async extend(extensions: Extension[], leaseMs: number, stamp: string): Promise<Outcome[]> {
    return this.#each(extensions, ({ receipt, breakpoint }, entry, put, { moment }) => {
      if (!entry || !isLeasedWith(entry, receipt)) return false;
      const isNew = breakpoint !== null && breakpoint !== entry.state.breakpoint;
      const state = isNew ? { ...stepped(entry.state, stamp), breakpoint } : entry.state;
      return put({ ...entry, state, dueAtMs: moment.nowMs + leaseMs });
    });
  }

  async release(claims: Claim[], refunds = false): Promise<Outcome[]> {
    return this.#each(claims, ({ receipt }, entry, put, { queue, moment }) => {
      if (!entry || !isLeasedWith(entry, receipt)) return false;
      if (refunds) queue.flow.refund();
      return put(released(entry, moment.nowMs));
    });
  }

  async condemn(removals: Removal[]): Promise<Outcome[]> {
    return this.#each(removals, ({ bySettle }, entry, _, { queue, moment }) => {
      if (bySettle && entry?.phase === 'leased' && awaitsReschedule(entry)) return false;
      if (bySettle) queue.bear(bySettle, moment.nowMs);
      if (!entry) return false;
      queue.condemn([entry], moment.nowMs);
      return true;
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
    return this.#each(items, ({ seen, record, holdsLease }, entry, put, { queue, moment }) => {
      const isUnchanged =
        entry?.generation === record.generation &&
        entry.revision === seen.revision &&
        entry.phase === seen.phase &&
        entry.state.lease === seen.state.lease &&
        stampOf(entry.state) === stampOf(seen.state);
      if (!isUnchanged) return false;
      return (
        (holdsLease || !queue.isHeld(entry, moment.nowMs)) && put(requeued(record, moment.nowMs))
      );
    });
  }

  async configure(settings: Settings[]): Promise<void> {
    this.#contents.configure(settings, this.#now());
  }

  async unspreadPrefixes(limit: number): Promise<string[]> {
    return [...this.#contents.spreading.keys()].sort(compareUtf8).slice(0, limit);
  }

  async spread(prefix: string): Promise<boolean> {
    return this.#contents.spread(prefix, this.#now());
  }

  async count(name: string | null): Promise<{ count: number; recovered: boolean }> {
    const { size, recovered } = this.#contents;
    return { count: name === null ? size : this.#open(name).queue.size, recovered };
  }

  async census(names: string[]): Promise<Census[]> {
    return names.map((name) => this.#open(name)).map(({ queue, moment }) => queue.census(moment));
  }

  async dueQueues(task: UpkeepTask, limit: number, skipped: string[] = []): Promise<string[]> {
    if (task === 'max-elements' && !this.#contents.recovered) return [];
    const offset = skipped.length;
    return this.#contents.agenda[task].range(0, this.#now(), offset + limit).slice(offset);
  }

  async reclaim(name: string, phase: 'leased' | 'locked', stamp: string): Promise<Reclaimed> {
    return this.#change(name, ({ queue, moment }) => queue.reclaim(phase, stamp, moment));
  }

  async claimDying(name: string, limit: number): Promise<Entry[]> {
    return this.#change(name, ({ queue, moment }) => queue.claimDying(limit, moment.nowMs));
  }

  async hold(keys: MessageKey[]): Promise<Outcome[]> {
    return this.#each(
      keys,
      (_, entry, put, { moment }) => entry?.phase === 'dying' && put(requeued(entry, moment.nowMs)),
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

  async logPrefixes(limit: number): Promise<string[]> {
    return this.#contents.logs.range(0, Infinity, limit);
  }

  async tally(counts: (Count & { queue: string })[]): Promise<void> {
    for (const { queue: name, counter, detail, amount } of counts) {
      this.#change(name, ({ queue }) => queue.count(counter, detail, amount));
    }
  }

  async readTallies(isPublishing: boolean): Promise<Tally[]> {
    return this.#contents.readTallies(isPublishing, this.#now());
  }

  async sweep(name: string): Promise<Entry[]> {
    return this.#change(name, ({ queue, moment }) => queue.sweep(moment.nowMs));
  }

  async evict(name: string): Promise<Entry[]> {
    return this.#change(name, ({ queue, moment: { nowMs, settings } }) => {
      const limit = (this.#contents.recovered && settings.max_elements) || Infinity;
      return queue.condemn(queue.firstToEvict(Math.min(queue.size - limit, STEP_LIMIT)), nowMs);
    });
  }

  async queueNames(after: string, limit: number, prefix?: string): Promise<string[]> {
    return this.#contents.names(after, limit, prefix);
  }

  async entriesAfter(name: string, place: Place, limit: number): Promise<Entry[]> {
    return this.#change(name, ({ queue }) => queue.entriesAfter(place, limit));
  }

  async entriesOf(name: string, offset: number, limit: number): Promise<Entry[]> {
    return this.#change(name, ({ queue }) => queue.firstToEvict(offset + limit).slice(offset));
  }

  async nextRebuildStep(
    freshEpoch: string,
    claimMs: number,
  ): Promise<RebuildStep | 'busy' | 'done'> {
    const rebuild = this.#contents.openRebuild(freshEpoch);
    if (!rebuild) return 'done';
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

  #open(name: string): Opened {
    return this.#contents.open(name, this.#now());
  }

  #change<T>(name: string, change: (opened: Opened) => T): T {
    const opened = this.#open(name);
    const result = change(opened);
    this.#contents.commit(opened);
    return result;
  }

  #each<T extends MessageKey>(items: T[], step: Step<T>): Outcome[] {
    const all = new Map<string, Opened>();
    const steps = items.map((item) => {
      const opened = all.get(item.queue) ?? this.#open(item.queue);
      all.set(item.queue, opened);
      const { entries } = opened.queue;
      const put = (next: Entry | undefined): true => {
        opened.queue.put(item.id, next);
        return true;
      };
      return { id: item.id, entries, applied: step(item, entries.get(item.id), put, opened) };
    });
    for (const opened of all.values()) this.#contents.commit(opened);
    return steps.map(({ id, entries, applied }) => ({ applied, entry: entries.get(id) }));
  }
}
