/** A queue's counts and settings, read together so that they agree. */
import type { Explanation } from '#client';
import { explainQueue } from '#client/explain';
import { deckard, type QueueRow } from '../service.ts';
import { type Levels, readLevels } from '../settings/levels.ts';

export interface QueueStatus {
  queue: string;
  /** One, or none while it holds no message. */
  rows: QueueRow[];
  levels: Levels;
  /** As pulls find it. */
  isPaused: boolean;
  /** That is not what its settings say. */
  isHalfDone: boolean;
  explanation?: Explanation;
}

export async function readStatus(queue: string, signal: AbortSignal): Promise<QueueStatus> {
  const status = await readOnce(queue, signal);
  // A pause that came between the reads looks the same, but not twice.
  return status.isHalfDone ? readOnce(queue, signal) : status;
}

async function readOnce(queue: string, signal: AbortSignal): Promise<QueueStatus> {
  const [levels, { queues: rows, nowMs }] = await Promise.all([
    readLevels({ queue }, signal),
    deckard.call('list-queues', { queue }, { signal }),
  ]);
  const [row] = rows;
  const isPrefixPaused = levels.inherited?.paused === true;
  const shouldBePaused = levels.own.paused || isPrefixPaused;
  const isPaused = row?.paused ?? shouldBePaused;
  const explanation = row && explainQueue(row, undefined, { nowMs, isPrefixPaused });
  return { queue, rows, levels, isPaused, isHalfDone: isPaused !== shouldBePaused, explanation };
}
