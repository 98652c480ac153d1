import {
  type Entry,
  FOREVER_MS,
  isExpired,
  type LeaseRequest,
  type MessageRecord,
  NEVER_EXPIRES_RANK,
  type Phase,
  REMOVAL_GRACE_MS,
  type Reclaimed,
  replyBytes,
  STEP_LIMIT,
  type UpkeepTask,
} from '#core';
import { SortedSet } from './sorted-set.ts';
import { condemned, leased, type Moment, readied, reprieved, timedOut } from './transitions.ts';

const earlier = (...times: (number | undefined)[]): number | undefined => {
  const known = times.filter((time) => time !== undefined);
  return known.length > 0 ? Math.min(...known) : undefined;
};

/** One queue's entries, and the orders that they are kept in. */
export class MemoryQueue {
  readonly entries = new Map<string, Entry>();
  readonly #phases: Record<Phase, SortedSet> = {
    ready: new SortedSet(),
    leased: new SortedSet(),
    locked: new SortedSet(),
    removing: new SortedSet(),
    dying: new SortedSet(),
  };
  readonly #retention = new SortedSet();
  /** Found expired under a lease: the sweep comes back when that ends. */
  readonly #outlived = new Set<string>();

  /** The deadlines of the leases that a mark for removal interrupted. */
  readonly #interrupted = new Map<string, number>();

  get size(): number {
    return this.#retention.size;
  }

  get nextDueAtMs(): number | null {
    const atMs = earlier(this.#phases.leased.lowestScore, this.#phases.locked.lowestScore);
    return atMs === undefined || atMs === FOREVER_MS ? null : atMs;
  }

  agenda(maxElements: number): Record<UpkeepTask, number | undefined> {
    return {
      timeout: this.#phases.leased.lowestScore,
      unlock: this.#phases.locked.lowestScore,
      ttl: earlier(this.#retention.lowestScore, this.#phases.removing.lowestScore),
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
    this.#retention.set(id, entry && this.#rankOf(entry));
    if (!entry) {
      this.entries.delete(id);
      return;
    }
    this.entries.set(id, entry);
    this.#phases[entry.phase].set(id, entry.phase === 'ready' ? entry.state.score : entry.dueAtMs);
  }

  reclaim(phase: 'leased' | 'locked', stamp: string, moment: Moment): Reclaimed {
    const taken = this.#range(this.#phases[phase], 0, moment.nowMs, STEP_LIMIT).map((entry) =>
      this.#save(phase === 'leased' ? timedOut(entry, stamp, moment) : readied(entry, {})),
    );
    return { count: taken.length, spent: taken.filter((entry) => entry.phase !== 'ready') };
  }

  claimDying(limit: number, nowMs: number): Entry[] {
    return this.#range(this.#phases.dying, 0, nowMs, limit).map((entry) =>
      this.#save({ ...entry, dueAtMs: nowMs + REMOVAL_GRACE_MS }),
    );
  }

  lease(request: LeaseRequest, nowMs: number): { entries: Entry[]; cutShort: boolean } {
    const entries: Entry[] = [];
    let bytes = 0;
    for (let seen = 0; entries.length < request.amount; seen++) {
      if (seen === request.amount + STEP_LIMIT) return { entries, cutShort: true };
      const [entry] = this.#range(this.#phases.ready, request.minScore, request.maxScore, 1);
      if (!entry) break;
      if (isExpired(entry, nowMs)) {
        this.#save({ ...entry, phase: 'removing', dueAtMs: nowMs });
        continue;
      }
      bytes += replyBytes(entry);
      if (bytes > request.maxBytes && entries.length > 0) break;
      entries.push(this.#save(leased(entry, request.lease, nowMs + request.leaseMs)));
    }
    return { entries, cutShort: false };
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
    const { revision, addedAtMs, expiresAtMs, contentBytes } = record;
    const next = { ...entry, revision, addedAtMs, expiresAtMs, contentBytes };
    const isMarked = entry.phase === 'removing';
    this.#save(isMarked ? reprieved(next, this.#interrupted.get(entry.id), nowMs) : next);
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
