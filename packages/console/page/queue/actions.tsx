import type { VNode } from 'preact';
import type { Message } from '#client';
import { plural } from '../format.ts';
import { Action, type ActionContext, AskedAction } from '../parts/action.tsx';
import { Text } from '../parts/text.tsx';
import { deckard } from '../service.ts';

const GONE = 'That message is no longer in the queue.';

async function runNow({ queue, id }: Message): Promise<string> {
  // It is an add, which would bring back a message that has gone, and sets the expiry anew.
  const { message } = await deckard.getById({ queue, id });
  if (!message) return GONE;
  const ttlMinutes =
    message.expiresAtMs === null
      ? undefined
      : Math.max(message.expiresAtMs - Date.now(), 1) / 60_000;
  await deckard.call('add', { messages: [{ queue, id, reschedule: true, score: -1, ttlMinutes }] });
  return message.state === 'leased'
    ? 'It will run again once its worker has finished.'
    : 'It is now first in line.';
}

export function MessageActions({ message }: { message: Message }): VNode {
  const { queue, id } = message;
  const remove = async (): Promise<string> =>
    (await deckard.remove({ queue, ids: [id] })).storageRemoved > 0 ? 'Removed the message.' : GONE;
  return (
    <>
      <Action label="Run now" run={() => runNow(message)} />
      <AskedAction
        label="Remove"
        title="Remove this message?"
        verb="Remove"
        isDestructive
        run={remove}
      >
        <p>
          <code>
            <Text>{id}</Text>
          </code>{' '}
          will be deleted for good.
        </p>
      </AskedAction>
    </>
  );
}

export function Purge({ queue, depth }: { queue: string; depth: number }): VNode {
  const summary = (count: number): string => `Removed ${plural(count, 'message')}.`;
  async function run({ report, signal }: ActionContext): Promise<string> {
    const onProgress = (count: number): void => report(summary(count), count / depth);
    return summary((await deckard.purge({ queue }, { signal, onProgress })).removed);
  }
  return (
    <AskedAction
      label="Purge"
      title="Purge this queue?"
      verb="Purge"
      isDestructive
      disabled={depth === 0}
      run={run}
    >
      <p>
        Every message in{' '}
        <code>
          <Text>{queue}</Text>
        </code>{' '}
        will be deleted for good: {plural(depth, 'message')} now, and any that come meanwhile. Its
        settings and dead letters stay.
      </p>
    </AskedAction>
  );
}
