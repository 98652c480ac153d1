/** The real engines of a run, and the unreliable network that handlers reach them through. */
import { type Cache, callAt, chunks, engineDown, intercept, type Storage } from '#core';
import { MemoryStorage } from '#storage/memory/storage';
import type { Operation, World } from './world.ts';

export type OpenCache = (now: () => number) => Cache | Promise<Cache>;

const STORAGE_WRITES = ['put', 'saveStates', 'deleteUnchanged', 'delete'];
const STORAGE_BATCHES = [...STORAGE_WRITES, 'readRecords', 'readMessages'];

const LOG_WRITES = ['slots.fill', 'slots.erase', 'slots.delete', 'ledgers.reserve', 'ledgers.swap'];

export class Engines {
  readonly storage = new MemoryStorage();
  cache: Cache;
  readonly #world: World;
  readonly #openCache: OpenCache;
  readonly #skewMs: number;
  /** Every call that the cache has taken. Replaying a part of it gives a replica that is behind. */
  #journal: { path: string[]; args: unknown[]; atMs: number }[] = [];
  #replayAtMs: number | undefined;

  constructor(world: World, openCache: OpenCache) {
    this.#world = world;
    this.#openCache = openCache;
    this.#skewMs = world.weather.skewMs();
  }

  get cacheNowMs(): number {
    return this.#replayAtMs ?? this.#world.timeline.nowMs + this.#skewMs;
  }

  /** Replaces the cache with one that lacks its latest calls. */
  async loseCache(calls = Infinity): Promise<void> {
    this.#journal = this.#journal.slice(0, Math.max(0, this.#journal.length - calls));
    this.cache = await this.#openCache(() => this.cacheNowMs);
    for (const { path, args, atMs } of this.#journal) {
      this.#replayAtMs = atMs;
      await callAt(this.cache, path, args);
    }
    this.#replayAtMs = undefined;
    this.#world.note(`the cache falls back to its first ${this.#journal.length} calls`);
    await this.#world.tell('cacheLost', { isWiped: this.#journal.length === 0 });
  }

  reachedBy(operation: Operation): { cache: Cache; storage: Storage } {
    return {
      cache: intercept((path, args) =>
        this.#cross(operation, `cache.${path.at(-1)}`, args, () =>
          this.#onCache(operation, path, args),
        ),
      ),
      storage: intercept(([name, method], args) =>
        method
          ? this.#reachLog(operation, name, method, args)
          : this.#reachStorage(operation, name, args),
      ),
    };
  }

  async #onCache(operation: Operation, path: string[], args: unknown[]) {
    this.#journal.push({ path, args, atMs: this.cacheNowMs });
    const result = await callAt(this.cache, path, args);
    await this.#world.tell('cacheCalled', { operation, name: path.at(-1), args, result });
    return result;
  }

  /** A batch is not atomic: each of its items travels alone. */
  async #reachStorage(operation: Operation, name: string, args) {
    const { weather } = this.#world;
    const send = (sent, apply) => this.#cross(operation, `storage.${name}`, sent, apply);
    if (name === 'scan')
      return send(args, () => this.storage.scan({ ...args[0], limit: weather.scanPageSize }));
    if (!STORAGE_BATCHES.includes(name)) return send(args, () => this.storage[name](...args));

    const results = await Promise.all(
      args[0].map((item) => send([item], () => this.#onStorage(operation, name, item))),
    );
    if (name === 'delete') return results.reduce((sum, count) => sum + count, 0);
    if (!weather.hasVagueStorage) return results;
    if (name === 'put') {
      const readBack = async (result, index) =>
        result.outcome === 'updated'
          ? {
              ...result,
              record: (await this.#reachStorage(operation, 'readRecords', [[args[0][index]]]))[0],
            }
          : result;
      return Promise.all(results.map(readBack));
    }
    return results.includes(false) ? results.map(() => false) : results;
  }

  async #reachLog(operation: Operation, owner: string, method: string, args) {
    const name = `${owner}.${method}`;
    const send = (sent) =>
      this.#cross(operation, `storage.${name}`, sent, async () => {
        const before = await this.storage.ledgers.read(sent[0]);
        const result = await this.storage[owner][method](...sent);
        await this.#world.tell('logCalled', { operation, name, args: sent, result, before });
        return result;
      });
    if (!['fill', 'erase', 'read'].includes(method) || owner !== 'slots') return send(args);
    const [prefix, items, ...rest] = args;
    const { weather, chance, timeline } = this.#world;
    const isWriter = method === 'fill' && items[0]?.record && !weather.isCalm;
    if (isWriter && chance.happens(weather.sleepyWriterRate))
      await timeline.sleep(chance.between(2000, 12_000));
    // In three parts at most, which keeps a long page from taking a long time.
    const parts = chunks(items, Math.ceil(items.length / 3) || 1);
    return (await Promise.all(parts.map((part) => send([prefix, part, ...rest])))).flat();
  }

  async #onStorage(operation: Operation, name: string, item) {
    await this.#world.tell('storageAsked', { operation, name, item });
    const [before] = await this.storage.readMessages([item]);
    const [result] = [await this.storage[name]([item])].flat();
    const [after] = await this.storage.readMessages([item]);
    if (before !== after)
      await this.#world.tell('storageChanged', { operation, name, before, after });
    return result;
  }

  #cross(operation: Operation, what: string, args: unknown[], apply: () => Promise<unknown>) {
    const { timeline, weather } = this.#world;
    const never = new Promise(() => {});
    if (operation.hasCrashed) return never;
    const isWrite = [...STORAGE_WRITES, ...LOG_WRITES].includes(what.replace('storage.', ''));
    const fault = isWrite && weather.isStorageReadOnly ? 'error' : weather.fault();
    operation.engineCalls++;
    operation.metFault ||= fault !== undefined;
    if (fault === 'crash before') {
      operation.hasCrashed = true;
      return never;
    }
    return new Promise((resolve, reject) => {
      const answer = (give) =>
        timeline.after(weather.delayMs(), () => operation.hasCrashed || give());
      const fail = () => answer(() => reject(engineDown(what.split('.')[0], fault)));
      if (fault === 'error' || fault === 'late') fail();
      if (fault === 'error') return;
      timeline.after(fault === 'late' ? weather.pauseMs() : weather.delayMs(isWrite), async () => {
        const result = await apply();
        this.#world.note(`#${operation.number} ${what}`, { fault, args, result });
        if (fault === 'crash after') operation.hasCrashed = true;
        else if (fault === 'lost reply') fail();
        else if (!fault) answer(() => resolve(result));
      });
    });
  }
}
