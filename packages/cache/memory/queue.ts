import {
  awaitsReschedule,
  type Census,
  type Count,
  type Counter,
  type Entry,
  FOREVER_MS,
  type MessageRecord,
  NEVER_EXPIRES_RANK,
  type Phase,
  type Place,
  REMOVAL_GRACE_MS,
  type Reclaimed,
  type SettleEffects,
  STEP_LIMIT,
  type Tally,
  type UpkeepTask,
} from '#core';
import { Flow } from './flow.ts';
import { SortedSet } from './sorted-set.ts';
import {
  condemned,
  lockTypeOf,
  type Moment,
  reprieved,
  requeued,
  timedOut,
} from './transitions.ts';

const earlier = (...times: (number | undefined)[]): number | undefined => {
  const known = times.filter((time) => time !== undefined);
  return known.length > 0 ? Math.min(...known) : undefined;
};

/** One queue's entries, and the orders that they are kept in. */
export class MemoryQueue {
  readonly entries = new Map<string, Entry>();
  readonly flow = new Flow();
  readonly #phases: Record<Phase, SortedSet> = {
    ready: new SortedSet(),
    leased: new SortedSet(),
    locked: new SortedSet(),
    removing: new SortedSet(),
    dying: new SortedSet(),
  };
  /** Since the last commit. */
  readonly counted: Count[] = [];
  readonly #used = new SortedSet();
  readonly #retention = new SortedSet();
  /** Found expired under a lease: the sweep comes back when that ends. */
  readonly #outlived = new Set<string>();

  /** The deadlines of the leases that a mark for removal interrupted. */
  readonly #interrupted = new Map<string, number>();

  get size(): number {
    return this.#retention.size;
  }

  get depth(): Pick<Tally, 'ready' | 'leased' | 'locked' | 'oldestAtMs'> {
    const { ready, leased } = this.#phases;
    const locked = this.size - ready.size - leased.size;
    return {
      ready: ready.size,
      leased: leased.size,
      locked,
      oldestAtMs: this.#used.lowestScore ?? null,
    };
  }

  count(counter: Counter, detail = '', amount = 1): void {
    this.counted.push({ counter, detail, amount });
  }

  /** What a settle does to its queue. */
  bear({ outcome, label, queueLockMs }: SettleEffects, nowMs: number): void {
    this.flow.lock(queueLockMs, nowMs);
    this.count(outcome, label);
  }

  get hasReady(): boolean {
    return this.#phases.ready.size > 0;
  }

  get #nextEndMs(): number {
    return earlier(this.#phases.leased.lowestScore, this.#phases.locked.lowestScore) ?? FOREVER_MS;
  }

  nextDueAtMs({ settings, nowMs }: Moment): number {
    const opensAtMs = this.flow.opensAtMs(settings);
    return Math.min(this.#nextEndMs, this.size > 0 && opensAtMs > nowMs ? opensAtMs : FOREVER_MS);
  }

  /** 0 for now. Takes no account of a pause. */
  deliverableAtMs({ settings, nowMs }: Moment): number {
    const { leased } = this.#phases;
    const atMs = Math.max(
      this.hasReady ? 0 : this.#nextEndMs,
      leased.size >= (settings.max_in_flight || Infinity) ? (leased.lowestScore ?? 0) : 0,
      this.flow.opensAtMs(settings),
    );
    return atMs > nowMs ? atMs : 0;
  }

  allowance(moment: Moment): number {
    const { paused, max_in_flight } = moment.settings;
    const room = (max_in_flight || Infinity) - this.#phases.leased.size;
    return paused ? 0 : Math.min(room, this.flow.allowance(moment));
  }

  census({ settings, nowMs }: Moment): Census {
    const ended = (phase: Phase): number => this.#phases[phase].range(0, nowMs, Infinity).length;
    const ready = this.#phases.ready.size + ended('leased') + ended('locked');
    const leased = this.#phases.leased.size - ended('leased');
    const census = { ready, leased, locked: this.size - ready - leased, paused: settings.paused };
    for (const { phase, dueAtMs } of this.#range(this.#retention, 0, nowMs, Infinity)) {
      census[dueAtMs > nowMs ? (phase as 'leased' | 'locked') : 'ready']--;
    }
    return census;
  }

  agenda(maxElements: number): Record<UpkeepTask, number | undefined> {
    return {
      timeout: this.#phases.leased.lowestScore,
      unlock: this.#phases.locked.lowestScore,
      ttl:
        this.entries.size === 0
          ? this.flow.restsAtMs || undefined
          : earlier(this.#retention.lowestScore, this.#phases.removing.lowestScore),
      'max-elements': maxElements > 0 && this.size > maxElements ? 0 : undefined,
      'dead-letters': this.#phases.dying.lowestScore,
    };
  }

  /** Whether a worker may be at work on it, even if it has been marked for removal since. */
  isHeld({ id, phase, dueAtMs }: Entry, nowMs: number): boolean {
    return (phase === 'leased' ? dueAtMs : (this.#interrupted.get(id) ?? 0)) > nowMs;
  }

  /** Undefined deletes the entry. */
  put(id: string, entry: Entry | undefined): void {
    const old = this.entries.get(id);
    if (old) this.#phases[old.phase].set(id, undefined);
    if (entry?.phase !== 'leased' || entry.revision !== old?.revision) this.#outlived.delete(id);
    if (entry?.phase !== 'removing') this.#interrupted.delete(id);
    this.#used.set(id, entry?.phase === 'removing' ? undefined : entry?.state.usedAtMs);
    this.#retention.set(id, entry && this.#rankOf(entry));
    if (!entry) {
      this.entries.delete(id);
      return;
    }
    this.entries.set(id, entry);
    this.#phases[entry.phase].set(id, entry.phase === 'ready' ? entry.state.score : entry.dueAtMs);
  }

  reclaim(
    phase: 'leased' | 'locked',
    stamp: string,
    moment: Moment,
    limit = STEP_LIMIT,
  ): Reclaimed {
    const due = this.#range(this.#phases[phase], 0, moment.nowMs, limit);
    const taken = due.map((entry) => {
      if (phase === 'locked') this.count('unlock', lockTypeOf(entry));
      else this.count('timeout');
      return this.#save(
        phase === 'leased' ? timedOut(entry, stamp, moment) : requeued(entry, moment.nowMs),
      );
    });
    return {
      takenBack: due.map(({ queue, id }) => ({ queue, id, from: phase })),
      spent: taken.filter(({ state }) => state.lockedUntilMs === FOREVER_MS),
    };
  }

  claimDying(limit: number, nowMs: number): Entry[] {
    return this.#range(this.#phases.dying, 0, nowMs, limit).map((entry) =>
      this.#save({ ...entry, dueAtMs: nowMs + REMOVAL_GRACE_MS }),
    );
  }

  firstReady(minScore: number, maxScore: number): Entry | undefined {
    return this.#range(this.#phases.ready, minScore, maxScore, 1)[0];
  }

  entriesAfter({ phase, rank, id }: Place, limit: number): Entry[] {
    const entries: Entry[] = [];
    // Ids hold no control characters, so this is the first place after the one given.
    for (const next of this.#phases[phase].from(rank, `${id}\0`)) {
      if (entries.push(this.entries.get(next) as Entry) === limit) break;
    }
    return entries;
  }

  sweep(nowMs: number): Entry[] {
    const marked = this.#range(this.#phases.removing, 0, nowMs, STEP_LIMIT);
    for (const entry of this.#range(this.#retention, 0, nowMs, STEP_LIMIT - marked.length)) {
      if (entry.phase === 'leased' && entry.dueAtMs > nowMs) {
        this.#outlived.add(entry.id);
        this.#save(entry);
      } else {
        marked.push(entry);
      }
    }
    return this.condemn(marked, nowMs);
  }

  condemn(entries: Entry[], nowMs: number): Entry[] {
    return entries.map((entry) => {
      if (entry.phase === 'leased') this.#interrupted.set(entry.id, entry.dueAtMs);
      return this.#save(condemned(entry, nowMs));
    });
  }

  revise(entry: Entry, record: MessageRecord, nowMs: number): void {
    const { revision, addedAtMs, expiresAtMs, contentBytes, reschedule } = record;
    let next = { ...entry, revision, addedAtMs, expiresAtMs, contentBytes, reschedule };
    if (entry.phase === 'removing') next = reprieved(next, this.#interrupted.get(entry.id), nowMs);
    this.#save(next.phase !== 'leased' && awaitsReschedule(next) ? requeued(next, nowMs) : next);
  }

  firstToEvict(limit: number): Entry[] {
    return this.#range(this.#retention, 0, Infinity, limit);
  }

  #rankOf({ id, phase, expiresAtMs, addedAtMs, dueAtMs }: Entry): number | undefined {
    if (phase === 'removing') return undefined;
    if (expiresAtMs === null || phase === 'dying') return NEVER_EXPIRES_RANK + addedAtMs;
    return this.#outlived.has(id) ? dueAtMs : expiresAtMs;
  }

  #range(set: SortedSet, min: number, max: number, limit: number): Entry[] {
    return set.range(min, max, limit).map((id) => this.entries.get(id) as Entry);
  }

  #save(entry: Entry): Entry {
    this.put(entry.id, entry);
    return entry;
  }
}
