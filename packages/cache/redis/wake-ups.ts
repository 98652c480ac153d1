/** Tells scripts of the wake targets that their queues belong to, and sends the wake-ups that they ask for. */

import { prefixOf } from '#contract';
import { covers, type WakeTarget, type WakeUp, type Waking, type WokenWorker } from '#core';
import { line } from './lines.ts';

/** The end of a script's header: see lua/lib/workers.lua. */
export function workersText(
  waking: Waking | undefined,
  queues: string[],
  worker?: WokenWorker,
): string {
  let text = worker
    ? [worker.id, worker.wakeUpAtMs, worker.concurrency, worker.ttlMs, Number(worker.isIdle)].join(
        ' ',
      )
    : '';
  for (const [number, target] of waking?.targets.entries() ?? []) {
    // What happens to one queue can lift the shared limits that hold another.
    if (!queues.some((queue) => prefixOf(queue) === prefixOf(target.name))) continue;
    const isSibling = !queues.some((queue) => covers(target, queue));
    text += `\n${line(number, target.level, Number(isSibling), target.maxWorkers, target.windowMs, target.name)}`;
  }
  return text;
}

export async function sendWakeUps({ targets, send }: Waking, lines: string[]): Promise<void> {
  await send(
    lines.map((each): WakeUp => {
      const [number, dueAtMs, delaySeconds, waitMs] = each.split('\t').map(Number) as [
        number,
        number,
        number,
        number,
      ];
      return { target: targets[number] as WakeTarget, dueAtMs, delaySeconds, waitMs };
    }),
  );
}
