/** Redrives or deletes some dead letters, a page at a time. */
import type { VNode } from 'preact';
import type { DeadLetterFilter } from '#client';
import { deadLetterPages } from '#client/dead-letter-pages';
import { durationIn, grouped, plural } from '../format.ts';
import { type ActionContext, AskedAction } from '../parts/action.tsx';
import { deckard, type LogStats } from '../service.ts';

const PAGE_ENTRIES = 200;

export interface Selection {
  prefix: string;
  /** Follows "Redrive" or "Delete" on a button. */
  label: string;
  /** The same, in a question. */
  description: string;
  isEmpty: boolean;
  pages(signal: AbortSignal): AsyncIterable<{ positions: number[]; share: number }>;
}

export function chosen(prefix: string, positions: number[], label: string): Selection {
  return {
    prefix,
    label,
    description: plural(positions.length, 'dead letter'),
    isEmpty: positions.length === 0,
    async *pages() {
      yield { positions, share: 1 };
    },
  };
}

/** Leaves out the dead letters that arrived after `stats` was read, which the user has not seen. */
export function matching(
  prefix: string,
  filter: DeadLetterFilter | undefined,
  stats: LogStats,
): Selection {
  const { segmentStart, lastPosition, entries } = stats;
  return {
    prefix,
    label: filter ? 'all that match' : 'all',
    description: filter
      ? 'every dead letter that matches the filter'
      : `all ${plural(entries, 'dead letter')}`,
    isEmpty: entries === 0,
    async *pages(signal) {
      const request = { queuePrefix: prefix, ...filter, amount: PAGE_ENTRIES };
      for await (const page of deadLetterPages(deckard, request, lastPosition, signal)) {
        const positions = page.entries.map(({ position }) => position);
        yield { positions, share: (page.reached - segmentStart) / (lastPosition - segmentStart) };
      }
    },
  };
}

async function redrive(
  { prefix, pages }: Selection,
  { field, report, signal }: ActionContext,
): Promise<string> {
  const spreadMs = durationIn(field('spread'), 'The spread');
  let [redriven, left] = [0, 0];
  const summary = (): string =>
    `Redrove ${plural(redriven, 'dead letter')}.${left > 0 ? ` Left ${grouped(left)} whose id is in the queue already.` : ''}`;
  for await (const { positions, share } of pages(signal)) {
    const reply = await deckard.dlq.redrive({ queuePrefix: prefix, positions, spreadMs });
    redriven += reply.redriven;
    left += reply.skipped.filter(({ why }) => why === 'exists').length;
    report(summary(), share);
  }
  return summary();
}

async function erase(
  { prefix, pages }: Selection,
  { report, signal }: ActionContext,
): Promise<string> {
  let deleted = 0;
  const summary = (): string => `Deleted ${plural(deleted, 'dead letter')}.`;
  for await (const { positions, share } of pages(signal)) {
    deleted += (await deckard.dlq.delete({ queuePrefix: prefix, positions })).deleted;
    report(summary(), share);
  }
  return summary();
}

export function LetterActions({ selection }: { selection: Selection }): VNode {
  const { label, description, isEmpty } = selection;
  return (
    <>
      <AskedAction
        label={`Redrive ${label}`}
        title={`Redrive ${description}?`}
        verb="Redrive"
        disabled={isEmpty}
        run={(doing) => redrive(selection, doing)}
      >
        <p>Each goes back to its queue, with its attempts reset.</p>
        <label>
          Spread them over
          <input name="spread" placeholder="at once, or such as 10m" />
        </label>
      </AskedAction>
      <AskedAction
        label={`Delete ${label}`}
        title={`Delete ${description}?`}
        verb="Delete"
        isDestructive
        disabled={isEmpty}
        run={(doing) => erase(selection, doing)}
      >
        <p>This cannot be undone.</p>
      </AskedAction>
    </>
  );
}
