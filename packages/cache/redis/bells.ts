/** Tells scripts of the wake targets that their queues belong to, and rings the bells that they ask for. */

import { prefixOf } from '#contract';
import type { Bell, WakeTarget, Waking, WokenWorker } from '#core';
import { covers } from '#core';
import { line } from './lines.ts';

/** The end of a script's header: see lua/lib/crew.lua. */
export function crewText(
  waking: Waking | undefined,
  queues: string[],
  worker?: WokenWorker,
): string {
  let text = worker
    ? [worker.id, worker.bellAtMs, worker.concurrency, worker.placeMs, Number(worker.isIdle)].join(
        ' ',
      )
    : '';
  for (const [number, target] of waking?.targets.entries() ?? []) {
    // What happens to one queue can lift the shared limits that hold another.
    if (!queues.some((queue) => prefixOf(queue) === prefixOf(target.name))) continue;
    const isBystander = !queues.some((queue) => covers(target, queue));
    text += `\n${line(number, target.level, Number(isBystander), target.maxWorkers, target.windowMs, target.name)}`;
  }
  return text;
}

export async function ringAll({ targets, ring }: Waking, lines: string[]): Promise<void> {
  await ring(
    lines.map((each): Bell => {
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
