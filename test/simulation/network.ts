/** The unreliable network between a handler and an engine. */
import { engineDown, UnavailableError } from '#core';
import type { Chance } from './chance.ts';
import type { Checker, Operation } from './checker.ts';
import { type Conditions, type Fault, USUAL_DELAY_MS } from './conditions.ts';
import type { Timeline } from './timeline.ts';

/** The parts of a run that its network and engines use. */
export interface Surroundings {
  timeline: Timeline;
  chance: Chance;
  conditions: Conditions;
  /** Adds a line to the run's history. */
  note(what: string, details?: object): void;
  /** Calls this hook of every checker. */
  tell(hook: keyof Checker, ...args: unknown[]): Promise<void>;
}

export interface EngineCall {
  operation: Operation;
  engine: 'cache' | 'storage';
  name: string;
  args: unknown[];
  isStorageWrite?: boolean;
  /** Runs when the call reaches the engine, if it does. */
  apply(fault: Fault | undefined): Promise<unknown>;
  /** Runs when a result reaches the caller, if one does. */
  onReply?(): void;
}

const never = () => new Promise(() => {});

export function send(run: Surroundings, call: EngineCall): Promise<unknown> {
  const { timeline, conditions } = run;
  const { operation, engine, name, args, isStorageWrite, apply, onReply } = call;
  if (operation.hasCrashed) return never();
  const fault = isStorageWrite && conditions.isStorageReadOnly ? 'error' : conditions.fault();
  operation.engineCalls++;
  operation.metFault ||= fault !== undefined;
  const travel = (delayMs: number, arrive) => {
    operation.metCacheTrouble ||=
      engine === 'cache' && (fault !== undefined || delayMs > USUAL_DELAY_MS);
    timeline.after(delayMs, arrive);
  };
  if (fault === 'crash before') {
    operation.hasCrashed = true;
    return never();
  }
  return new Promise((resolve, reject) => {
    const answer = (give) => travel(conditions.delayMs(), () => operation.hasCrashed || give());
    const fail = () => answer(() => reject(engineDown(engine, fault)));
    if (fault === 'error' || fault === 'late') fail();
    if (fault === 'error') return;
    const delayMs = fault === 'late' ? conditions.pauseMs() : conditions.delayMs(isStorageWrite);
    travel(delayMs, async () => {
      const what = `#${operation.number} ${engine}.${name}`;
      try {
        const result = await apply(fault);
        run.note(what, { fault, args, result });
        if (fault === 'crash after') operation.hasCrashed = true;
        else if (fault === 'lost reply') fail();
        else if (fault !== 'late')
          answer(() => {
            onReply?.();
            resolve(result);
          });
      } catch (error) {
        run.note(what, { fault, args, error: error.message });
        if (!(fault === 'one shard down' && error instanceof UnavailableError)) throw error;
        fail();
      }
    });
  });
}
