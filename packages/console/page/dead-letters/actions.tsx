/** Redrives or deletes some dead letters, a page at a time. */
import type { VNode } from 'preact';
import type { DeadLetterFilter } from '#client';
import { deadLetterPages, newestPositions } from '#client/dead-letter-pages';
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
  /** The entries that a redrive is to bring back, and how many older ones of the same messages stay. */
  newest(signal: AbortSignal): Promise<{ positions: number[]; older: number }>;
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
    newest: async () => ({ positions, older: 0 }),
  };
}

/** Leaves out the dead letters that arrived after `stats` was read, which the user has not seen. */
export function matching(
  prefix: string,
  filter: DeadLetterFilter | undefined,
  stats: LogStats,
): Selection {
  const { segmentStart, lastPosition, entries } = stats;
  const request = { queuePrefix: prefix, ...filter, amount: PAGE_ENTRIES };
  return {
    prefix,
    newest: (signal) => newestPositions(deadLetterPages(deckard, request, lastPosition, signal)),
    label: filter ? 'all that match' : 'all',
    description: filter
      ? 'every dead letter that matches the filter'
      : `all ${plural(entries, 'dead letter')}`,
    isEmpty: entries === 0,
    async *pages(signal) {
      for await (const page of deadLetterPages(deckard, request, lastPosition, signal)) {
        const positions = page.entries.map(({ position }) => position);
        yield { positions, share: (page.reached - segmentStart) / (lastPosition - segmentStart) };
      }
    },
  };
}

async function redrive(
  { prefix, newest }: Selection,
  { field, report, signal }: ActionContext,
): Promise<string> {
  const spreadMs = durationIn(field('spread'), 'The spread');
  const { positions: all, older } = await newest(signal);
  let [redriven, left] = [0, older];
  const summary = (): string =>
    `Redrove ${plural(redriven, 'dead letter')}.${left > 0 ? ` Left ${grouped(left)} whose id is in the queue already.` : ''}`;
  for (let done = 0; done < all.length; done += PAGE_ENTRIES) {
    signal.throwIfAborted();
    const positions = all.slice(done, done + PAGE_ENTRIES);
    const reply = await deckard.dlq.redrive({ queuePrefix: prefix, positions, spreadMs });
    redriven += reply.redriven;
    left += reply.skipped.filter(({ why }) => why === 'exists').length;
    report(summary(), (done + positions.length) / all.length);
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
