/** Redrives or deletes some dead letters, a page at a time. */
import type { VNode } from 'preact';
import { RedriveTotals, redriveNewest } from '#client/dead-letter-pages';
import { isOutage } from '#client/errors';
import { durationIn, grouped, plural } from '../format.ts';
import { type ActionContext, AskedAction } from '../parts/asked-action.tsx';
import { deckard } from '../service.ts';
import { PAGE_ENTRIES, type Selection } from './selection.tsx';

/** A queue that hangs has been waited for once already. */
const REPEAT_MS = 4000;

const goneAlready = (count: number): string =>
  count > 0 ? ` ${grouped(count)} had gone already.` : '';

async function redrive(
  queuePrefix: string,
  { pages }: Selection,
  { field, report, signal }: ActionContext,
): Promise<string> {
  const spreadMs = durationIn(field('spread'), 'The spread');
  const counts = new RedriveTotals();
  const summary = (): string =>
    [
      `Redrove ${plural(counts.redriven, 'dead letter')}.`,
      counts.exists > 0 ? ` Left ${grouped(counts.exists)} whose id is in the queue already.` : '',
      counts.superseded > 0
        ? ` Left ${grouped(counts.superseded)} whose id has a newer dead letter.`
        : '',
      goneAlready(counts.notFound),
    ].join('');
  const request = { queuePrefix, spreadMs, amount: PAGE_ENTRIES };
  for await (const share of redriveNewest(deckard, pages(signal), request, counts))
    report(summary(), share);
  return summary();
}

async function erase(
  queuePrefix: string,
  { pages }: Selection,
  { report, signal }: ActionContext,
): Promise<string> {
  let [asked, deleted] = [0, 0];
  let isCounted = true;
  const summary = (): string =>
    isCounted
      ? `Deleted ${plural(deleted, 'dead letter')}.${goneAlready(asked - deleted)}`
      : `Deleted ${plural(asked, 'dead letter')}, counting any that had gone already: an answer was lost.`;
  for await (const { entries, share } of pages(signal)) {
    const request = { queuePrefix, positions: entries.map(({ position }) => position) };
    try {
      deleted += (await deckard.dlq.delete(request)).deleted;
    } catch (error) {
      if (!isOutage(error)) throw error;
      // A repeat makes sure that all are gone, but cannot say what the first try did.
      await deckard.dlq
        .delete(request, { timeoutMs: REPEAT_MS })
        .catch(() => Promise.reject(error));
      isCounted = false;
    }
    asked += entries.length;
    report(summary(), share);
  }
  return summary();
}

interface Props {
  prefix: string;
  /** Follows "Redrive" or "Delete" on a button. */
  label: string;
  /** Without one, the buttons are off. */
  selection: Selection | undefined;
  onDone?(): void;
}

export function LetterActions({ prefix, label, selection, onDone }: Props): VNode {
  const running =
    (action: typeof erase) =>
    async (doing: ActionContext): Promise<string> => {
      const outcome = await action(prefix, selection as Selection, doing);
      onDone?.();
      return outcome;
    };
  return (
    <>
      <AskedAction
        label={`Redrive ${label}`}
        title={`Redrive ${selection?.description}?`}
        verb="Redrive"
        disabled={!selection}
        run={running(redrive)}
      >
        {selection?.details}
        <p>Each goes back to its queue, with its attempts reset.</p>
        <label>
          Spread them over
          <input name="spread" placeholder="at once, or such as 10m" />
        </label>
      </AskedAction>
      <AskedAction
        label={`Delete ${label}`}
        title={`Delete ${selection?.description}?`}
        verb="Delete"
        isDestructive
        disabled={!selection}
        run={running(erase)}
      >
        {selection?.details}
        <p>This cannot be undone.</p>
      </AskedAction>
    </>
  );
}
