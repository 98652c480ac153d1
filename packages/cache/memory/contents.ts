/** Everything that the memory cache would lose in a crash. */
import { prefixOf, UNSET } from '#contract';
import {
  compareUtf8,
  FOREVER_MS,
  inherit,
  PLANNING_SETTINGS,
  type RebuildStep,
  type Scope,
  type Settings,
  STEP_LIMIT,
  scopeText,
  type Tally,
  UPKEEP_TASKS,
  type UpkeepTask,
} from '#core';
import { MemoryQueue } from './queue.ts';
import { SortedSet } from './sorted-set.ts';
import { Tallies } from './tallies.ts';
import type { Moment } from './transitions.ts';
import { Lines } from './turns.ts';

export interface Opened {
  name: string;
  queue: MemoryQueue;
  moment: Moment;
  sizeBefore: number;
  /** The place in line that it takes if it can deliver. */
  ticket?: number;
}

interface Rebuild extends RebuildStep {
  claimedUntilMs: number;
}

export class Contents {
  readonly lines = new Lines();
  readonly agenda: Record<UpkeepTask, SortedSet> = {
    timeout: new SortedSet(),
    unlock: new SortedSet(),
    ttl: new SortedSet(),
    'max-elements': new SortedSet(),
    'dead-letters': new SortedSet(),
  };
  readonly logs = new SortedSet();
  /** By prefix: the last queue that its settings have been spread to. */
  readonly spreading = new Map<string, string>();
  size = 0;
  recovered = false;
  rebuild: Rebuild | undefined;
  patrol = '';

  readonly #queues = new Map<string, MemoryQueue>();
  readonly #tallies = new Tallies();
  readonly #names = new SortedSet();
  readonly #settings = new Map<string, Settings>();

  open(name: string, nowMs: number): Opened {
    const queue = this.#queues.get(name) ?? new MemoryQueue();
    const [own, defaults] = this.#levelsOf(name);
    const settings =
      own || defaults ? inherit(own?.values ?? UNSET, defaults?.values ?? UNSET) : UNSET;
    return { name, queue, moment: { nowMs, settings }, sizeBefore: queue.size };
  }

  /** Every change to a queue ends here, which keeps the total, the agenda and the lines true. */
  commit({ name, queue, moment, sizeBefore, ticket }: Opened): void {
    this.size += queue.size - sizeBefore;
    if (queue.size !== sizeBefore || queue.counted.length > 0) {
      this.#tallies.add(prefixOf(name), queue.counted.splice(0), moment.nowMs);
    }
    queue.flow.planRest(moment);
    const agenda = queue.agenda(moment.settings.max_elements);
    for (const task of UPKEEP_TASKS) this.agenda[task].set(name, agenda[task]);
    const atMs = this.isPaused({ level: 'queue', name })
      ? FOREVER_MS
      : queue.deliverableAtMs(moment);
    this.lines.place(name, atMs, moment.nowMs, ticket);
    this.#names.set(name, queue.entries.size > 0 ? 0 : undefined);
    if (queue.entries.size > 0 || queue.flow.restsAtMs > 0) this.#queues.set(name, queue);
    else this.#queues.delete(name);
  }

  configure(all: Settings[], nowMs: number): void {
    for (const settings of all) {
      const { level, name, version, values } = settings;
      const known = this.#settings.get(scopeText(settings));
      if (version <= (known?.version ?? 0)) continue;
      this.#settings.set(scopeText(settings), settings);
      const replans = PLANNING_SETTINGS.some(
        (each) => values[each] !== (known?.values ?? UNSET)[each],
      );
      if (level === 'prefix' && replans) this.spreading.set(name, '');
    }
    for (const name of new Set(all.map((settings) => settings.name)))
      this.commit(this.open(name, nowMs));
  }

  spread(prefix: string, nowMs: number): boolean {
    const after = this.spreading.get(prefix);
    const names = after === undefined ? [] : this.names(after, STEP_LIMIT, prefix);
    for (const name of names) this.commit(this.open(name, nowMs));
    const last = names[STEP_LIMIT - 1];
    if (last === undefined) this.spreading.delete(prefix);
    else this.spreading.set(prefix, last);
    return last === undefined;
  }

  readTallies(isPublishing: boolean, nowMs: number): Tally[] {
    return this.#tallies.read(this.#queues, isPublishing, nowMs);
  }

  isPaused(scope: Scope): boolean {
    return this.#settings.get(scopeText(scope))?.values.paused ?? false;
  }

  /** The rebuild that is under way, which starts when it is first asked for. */
  openRebuild(freshEpoch: string): Rebuild | undefined {
    if (this.recovered) return undefined;
    this.rebuild ??= { epoch: freshEpoch, cursor: null, claimedUntilMs: 0 };
    return this.rebuild;
  }

  names(after: string, limit: number, prefix = ''): string[] {
    const names: string[] = [];
    for (const name of this.#names.from(0, compareUtf8(prefix, after) > 0 ? prefix : after)) {
      if (names.length === limit || !name.startsWith(prefix)) break;
      if (name !== after && (!prefix || prefixOf(name) === prefix)) names.push(name);
    }
    return names;
  }

  #levelsOf(queue: string): (Settings | undefined)[] {
    const scopes: Scope[] = [
      { level: 'queue', name: queue },
      { level: 'prefix', name: prefixOf(queue) },
    ];
    return scopes.map((scope) => this.#settings.get(scopeText(scope)));
  }
}
