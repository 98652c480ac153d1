/** Everything that the memory cache would lose in a crash. */
import { type Configuration, prefixOf, UNSET } from '#contract';
import {
  compareUtf8,
  inherit,
  type RebuildStep,
  type Scope,
  type Settings,
  STEP_LIMIT,
  scopeText,
  UPKEEP_TASKS,
  type UpkeepTask,
} from '#core';
import { MemoryQueue } from './queue.ts';
import { SortedSet } from './sorted-set.ts';
import type { Moment } from './transitions.ts';

export class Contents {
  readonly queues = new Map<string, MemoryQueue>();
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
  rebuild: (RebuildStep & { claimedUntilMs: number }) | undefined;
  patrol = '';

  readonly #names = new SortedSet();
  readonly #settings = new Map<string, Settings>();

  /** Every change to a queue goes through here, which keeps the total and the agenda true. */
  change<T>(name: string, nowMs: number, change: (queue: MemoryQueue, moment: Moment) => T): T {
    const queue = this.queues.get(name) ?? new MemoryQueue();
    const settings = this.settingsOf(name);
    const sizeBefore = queue.size;
    const result = change(queue, { nowMs, settings });
    this.size += queue.size - sizeBefore;
    const agenda = queue.agenda(settings.max_elements);
    for (const task of UPKEEP_TASKS) this.agenda[task].set(name, agenda[task]);
    this.#names.set(name, queue.entries.size > 0 ? 0 : undefined);
    if (queue.entries.size > 0) this.queues.set(name, queue);
    else this.queues.delete(name);
    return result;
  }

  configure(settings: Settings, nowMs: number): void {
    const { level, name, version } = settings;
    const known = this.#settings.get(scopeText(settings))?.version ?? -1;
    if (version <= known || (version === 0 && this.recovered)) return;
    this.#settings.set(scopeText(settings), settings);
    if (level === 'prefix' && version > 0) this.spreading.set(name, '');
    this.change(name, nowMs, () => {});
  }

  spread(prefix: string, nowMs: number): boolean {
    const after = this.spreading.get(prefix);
    const names = after === undefined ? [] : this.names(after, STEP_LIMIT, prefix);
    for (const name of names) this.change(name, nowMs, () => {});
    const last = names[STEP_LIMIT - 1];
    if (last === undefined) this.spreading.delete(prefix);
    else this.spreading.set(prefix, last);
    return last === undefined;
  }

  settingsOf(queue: string): Configuration {
    const [own, defaults] = this.#levelsOf(queue);
    return own || defaults ? inherit(own?.values ?? UNSET, defaults?.values ?? UNSET) : UNSET;
  }

  lacksSettings(queue: string): boolean {
    return !this.recovered && this.#levelsOf(queue).includes(undefined);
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
