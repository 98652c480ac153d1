import type { VNode } from 'preact';
import type { Message } from '#client';
import { plural } from '../format.ts';
import { Action } from '../parts/action.tsx';
import { type ActionContext, AskedAction } from '../parts/asked-action.tsx';
import { Code } from '../parts/text.tsx';
import { deckard } from '../service.ts';
import { GONE, withOutlook } from './lookup.ts';

/** Few enough that a stop comes soon. */
const PURGE_STEP = 500;

async function runNow({ queue, id }: Message): Promise<string> {
  if ((await deckard.runNow({ queue, ids: [id] })).woken === 0) return GONE;
  return withOutlook(
    'Made it due, with a score of 0.',
    { queue, id },
    'If that run began earlier, another follows it.',
  );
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
          <Code>{id}</Code> will be deleted for good.
        </p>
      </AskedAction>
    </>
  );
}

export function Purge({ queue, depth }: { queue: string; depth: number }): VNode {
  const summary = (count: number): string => `Removed ${plural(count, 'message')}.`;
  async function run({ report }: ActionContext): Promise<string> {
    const onProgress = (count: number): void =>
      report(summary(count), count / Math.max(depth, count + 1));
    return summary((await deckard.purge({ queue, limit: PURGE_STEP }, { onProgress })).removed);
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
        Every message in <Code>{queue}</Code> will be deleted for good: {plural(depth, 'message')}{' '}
        now, and any that come meanwhile. Its settings and dead letters stay.
      </p>
    </AskedAction>
  );
}
