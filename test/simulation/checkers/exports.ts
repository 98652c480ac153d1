/** An export has each message that was stored from its first page to its last, and has it once. */
import { isExpired, keyText } from '#core';
import { type Checker, demand } from '../checker.ts';
import type { World } from '../world.ts';

export function exportsAreWhole({ conditions, timeline }: World): Checker {
  /** Those that the export under way must still show. */
  let owed = new Map<string, object>();
  let shown = new Set<string>();
  const stored = new Map<string, object>();

  return {
    started({ name, request }) {
      if (name === 'export' && !request.cursor) [owed, shown] = [new Map(stored), new Set()];
    },

    storageChanged({ before, after }) {
      if (after) stored.set(keyText(after), after);
      else stored.delete(keyText(before));
      if (!after || after.expiresAtMs !== before?.expiresAtMs)
        owed.delete(keyText(before ?? after));
    },

    answered({ name }, reply) {
      if (name !== 'export' || !reply) return;
      for (const message of reply.messages) {
        demand(!shown.has(keyText(message)), 'An export had a message twice', message);
        shown.add(keyText(message));
      }
      for (const [key, record] of reply.cursor ? [] : owed) {
        const mayBeGone = isExpired(record, timeline.nowMs + conditions.maxSkewMs);
        demand(shown.has(key) || mayBeGone, 'An export missed a message', record);
      }
    },
  };
}
