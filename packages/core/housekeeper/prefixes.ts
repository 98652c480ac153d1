/** Finishes spreading a prefix's settings to its queues, where the edit could not, or a rebuild began it. */
import { spreadSettings } from '../consistency/settings.ts';
import type { Context } from '../ports/context.ts';
import type { TaskReport } from './report.ts';

const PREFIXES_PER_ROUND = 100;

export async function spreadAll(context: Context, hasTime: () => boolean): Promise<TaskReport> {
  while (hasTime()) {
    const prefixes = await context.cache.unspreadPrefixes(PREFIXES_PER_ROUND);
    if (prefixes.length === 0) return { handled: 0, failed: 0, done: true };
    for (const prefix of prefixes) await spreadSettings(context, prefix, hasTime);
  }
  return { handled: 0, failed: 0, done: false };
}
