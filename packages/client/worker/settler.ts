/** Sends a worker's verdicts, and tries each again through an outage until its lease ends. */
import type { Connection } from '../connection.ts';
import { DeckardError, hasCode } from '../errors.ts';
import { pause } from '../pause.ts';
import { backoffMs } from '../retries.ts';
import { SettleBatcher } from '../settle-batcher.ts';
import { failure, type Verdict } from './job.ts';
import type { LeaseKey } from './leases.ts';

/** A try that hangs holds up every verdict behind it, so it gets this share of a lease, up to a limit. */
const TRY_SHARE = 1 / 4;
const MAX_TRY_MS = 10_000;

/** Resolves with null if the verdict counted, and otherwise with the error that says why not. */
export type Settler = (key: LeaseKey, verdict: Verdict, leaseEndMs: number) => Promise<unknown>;

/** The settler gives up on every verdict once `signal` aborts. */
export function createSettler(
  connection: Connection,
  leaseMs: number,
  signal: AbortSignal,
  onRefused: (error: unknown, key: LeaseKey) => void,
): Settler {
  const batcher = new SettleBatcher(connection, {
    signal,
    timeoutMs: Math.min(leaseMs * TRY_SHARE, MAX_TRY_MS),
    roundsAtOnce: 1,
    gather: (failedRounds) => pause(failedRounds && backoffMs(failedRounds), signal),
    refusalCodes: ['invalid_argument', 'too_large'],
  });
  return (key, firstVerdict, leaseEndMs) =>
    new Promise((resolve) => {
      const send = (verdict: Verdict, isRepeat: boolean): void =>
        batcher.add({
          call: verdict.call,
          request: { ...verdict.fields, ...key },
          onResult({ failure: why }) {
            // An earlier try whose answer was lost may have removed the message.
            if (!why || (isRepeat && why === 'not_found')) resolve(null);
            else resolve(new DeckardError('lease_lost', `the settle was refused: ${why}`));
          },
          // A handler's bad option is treated as if the handler had thrown.
          onRefused(error) {
            onRefused(error, key);
            send(failure(error), isRepeat);
          },
          onFailed(error) {
            const isTemporary = hasCode(error, 'unavailable', 'internal');
            if (isTemporary && Date.now() < leaseEndMs) send(verdict, true);
            else resolve(error);
          },
        });
      send(firstVerdict, false);
    });
}
