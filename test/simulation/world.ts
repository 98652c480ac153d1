/** Joins the real core to simulated time, chance and engines, and tells the checkers what happens. */
import { type Context, call, runTask, TASKS, UnavailableError } from '#core';
import { type Chance, chanceFrom } from './chance.ts';
import { Engines, type OpenCache } from './engines.ts';
import { Timeline } from './timeline.ts';
import { type Weather, weatherFrom } from './weather.ts';

/** The caller gives up after this long, as a gateway does. The handler goes on. */
const GATEWAY_TIMEOUT_MS = 2500;
const TASK_RUN_MS = 2000;

/** Once faults have stopped: time enough to outwait a writer that has crashed. */
const CALM_PATIENCE = 10;

/** One request, or one run of a housekeeper task. */
export interface Operation {
  number: number;
  name: string;
  request: object;
  startTick: number;
  /** By the cache's clock. */
  startMs: number;
  engineCalls: number;
  metFault: boolean;
  hasCrashed: boolean;
}

/** Each hook throws if its promise is broken. */
export interface Checker {
  started?(operation: Operation): unknown;
  /** What the caller learned. The reply is undefined if the outcome is unknown. */
  answered?(operation: Operation, reply): unknown;
  /** The handler ran to its end, whether or not the caller still waited. */
  completed?(operation: Operation): unknown;
  cacheCalled?(call: { operation: Operation; name: string; args; result }): unknown;
  storageAsked?(call: { operation: Operation; name: string; item }): unknown;
  storageChanged?(change: { operation: Operation; name: string; before; after }): unknown;
  /** A call of the Slots or Ledgers port, with the ledger as it was just before. */
  logCalled?(call: { operation: Operation; name: string; args; result; before }): unknown;
  cacheLost?(loss: { isWiped: boolean }): unknown;
  /** Nothing is under way, and the housekeeper has finished. It may still make calls. */
  converged?(): unknown;
  ended?(): unknown;
}

const silent = { debug() {}, info() {}, warn() {}, error() {}, with: () => silent };

export class World {
  readonly timeline = new Timeline();
  readonly chance: Chance;
  readonly weather: Weather;
  readonly engines: Engines;
  readonly checkers: Checker[] = [];
  readonly history: [atMs: number, what: string, details?: object][] = [];
  operations = 0;

  constructor(seed: number, openCache: OpenCache) {
    this.chance = chanceFrom(seed);
    this.weather = weatherFrom(this.chance);
    this.engines = new Engines(this, openCache);
  }

  note(what: string, details?: object): void {
    this.history.push([this.engines.cacheNowMs, what, details]);
  }

  tell(hook: keyof Checker, ...args: unknown[]): Promise<void> {
    const telling = async () => {
      for (const checker of this.checkers) if (checker[hook]) await checker[hook](...args);
    };
    return this.timeline.hold(telling());
  }

  /** Makes a call, or runs a task, on a Lambda with a clock of its own. Undefined: outcome unknown. */
  async invoke(name: string, request = {}) {
    const { timeline, engines, weather } = this;
    const operation: Operation = {
      number: ++this.operations,
      name,
      request,
      startTick: timeline.tick,
      startMs: engines.cacheNowMs,
      engineCalls: 0,
      metFault: false,
      hasCrashed: false,
    };
    const skewMs = weather.skewMs();
    const context: Context = {
      ...engines.reachedBy(operation),
      log: silent,
      patrolBudget: { unitsPerMinute: 1e6, unitsPerCommand: 0 },
      now: () => timeline.nowMs + skewMs,
      sleep: (ms) => timeline.sleep(Math.ceil(ms)),
      random: () => this.chance.between(0, 999) / 1000,
      token: this.chance.token,
    };
    this.note(`#${operation.number} ${name}`, request);
    await this.tell('started', operation);

    const patience = weather.isCalm ? CALM_PATIENCE : 1;
    const endMs = timeline.nowMs + TASK_RUN_MS * patience;
    const running = TASKS.includes(name)
      ? runTask(context, name, () => timeline.nowMs < endMs)
      : call(context, name, request);
    const handled = running.then(
      (reply) => this.tell('completed', operation).then(() => reply),
      (error) => {
        if (!(error instanceof UnavailableError || error.code === 'reader_locked')) throw error;
      },
    );
    // A checker's verdict, or an unforeseen error, ends the run even if the caller has gone.
    handled.catch((error) => timeline.after(0, () => Promise.reject(error)));
    const reply = await Promise.race([handled, timeline.sleep(GATEWAY_TIMEOUT_MS * patience)]);
    this.note(`#${operation.number} ${reply ? 'answered' : 'has an unknown outcome'}`, reply);
    await this.tell('answered', operation, reply);
    return reply;
  }
}
