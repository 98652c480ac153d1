/** Promise 1, for adds: a message leaves storage only for a reason that came after its last add. */
import { isExpired, keyText } from '#core';
import { LIMITED_QUEUE } from '../actors.ts';
import type { Checker, World } from '../world.ts';
import { demand } from './terms.ts';

export function nothingLost({ timeline, weather }: World): Checker {
  /** The messages whose removal someone has asked for since they were last added. */
  const doomed = new Set<string>();
  /** What each operation has put where readers will meet it, or has counted as dropped. */
  const logged = new Set<string>();
  const copyOf = ({ number }, { generation, revision }) => `${number} ${generation} ${revision}`;
  /** The messages that have not been leased since they were rescheduled. No settle can take one out. */
  const owedARun = new Set<string>();
  const storedBy = new Map<number, Set<string>>();

  const isLogged = (operation, record) =>
    logged.has(copyOf(operation, record)) || logged.has(`${operation.number} dropped`);

  return {
    storageAsked({ operation, name, item }) {
      const isMove = name === 'deleteUnchanged' && item.content;
      demand(!isMove || isLogged(operation, item), 'A move deleted what was not in the log', item);
    },

    cacheCalled({ name, args, result }) {
      const keys = {
        markForRemoval: () => args[0],
        settle: () =>
          args[0]
            .filter(({ remove }, index) => remove && result[index].applied)
            .filter((key) => !owedARun.has(keyText(key))),
        markExcess: () => result.filter(({ queue }) => queue === LIMITED_QUEUE),
      }[name]?.();
      for (const key of keys ?? []) doomed.add(keyText(key));
      for (const entry of name === 'lease' ? result.entries : []) owedARun.delete(keyText(entry));
    },

    logCalled({ operation, name, args, result, before }) {
      if (name === 'ledgers.reserve' && result && args[1].refused > 0) {
        logged.add(`${operation.number} dropped`);
      }
      for (const [index, { record, position }] of name === 'slots.fill' ? args[1].entries() : []) {
        const isReadable = record && result[index] && position > before.state.floor;
        if (isReadable) logged.add(copyOf(operation, record));
      }
    },

    storageChanged({ operation, name, before, after }) {
      if (name === 'put') {
        demand(!before || operation.name !== 'import', 'An import changed a message', before);
        doomed.delete(keyText(after));
        if (!before) owedARun.delete(keyText(after));
        if (after.reschedule?.count > (before?.reschedule?.count ?? 0))
          owedARun.add(keyText(after));
        storedBy.set(
          operation.number,
          (storedBy.get(operation.number) ?? new Set()).add(keyText(after)),
        );
      } else if (name === 'deleteUnchanged') {
        const mayBeGone =
          doomed.has(keyText(before)) ||
          (isLogged(operation, before) && !owedARun.has(keyText(before))) ||
          isExpired(before, timeline.nowMs + weather.maxSkewMs);
        demand(mayBeGone, 'An accepted message was deleted', before);
      }
    },

    answered({ name, number, request }, reply) {
      if (name !== 'add' || !reply) return;
      for (const message of request.messages) {
        demand(
          storedBy.get(number)?.has(keyText(message)),
          'An accepted message was never stored',
          message,
        );
      }
    },
  };
}
