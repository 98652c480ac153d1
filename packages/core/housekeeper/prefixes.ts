/** Finishes spreading a prefix's settings to its queues, where the edit could not, or a rebuild began it. */
import { replanPrefix } from '../consistency/settings.ts';
import type { TaskReport } from '../model/task-report.ts';
import type { Context } from '../ports/context.ts';

const PREFIXES_PER_ROUND = 100;

export async function replanAll(context: Context, hasTime: () => boolean): Promise<TaskReport> {
  while (hasTime()) {
    const prefixes = await context.cache.settings.prefixesToReplan(PREFIXES_PER_ROUND);
    if (prefixes.length === 0) return { handled: 0, failed: 0, done: true };
    for (const prefix of prefixes) await replanPrefix(context, prefix, hasTime);
  }
  return { handled: 0, failed: 0, done: false };
}
