/** The dead letters that an action is to take, and how the question names them. */
import type { VNode } from 'preact';
import type { DeadLetter, DeadLetterFilter } from '#client';
import { deadLetterPages } from '#client/dead-letter-pages';
import { grouped, plural } from '../format.ts';
import { Code } from '../parts/text.tsx';
import { deckard } from '../service.ts';
import { FilterInWords, isFiltered } from './filter.tsx';
import { inWholeLog, type Survey } from './survey.ts';

export const PAGE_ENTRIES = 200;
const NAMED_ENTRIES = 10;

export interface Selection {
  /** Follows "Redrive" or "Delete" in a question. */
  description: string;
  details?: VNode;
  /** In the log's order. `share` is how far they have come, from 0 to 1. */
  pages(signal: AbortSignal): AsyncIterable<{ entries: DeadLetter[]; share: number }>;
}

export function chosen(letters: DeadLetter[]): Selection {
  const sorted = letters.toSorted((one, other) => one.position - other.position);
  return {
    description: plural(sorted.length, 'dead letter'),
    details: (
      <ul>
        {sorted.slice(0, NAMED_ENTRIES).map(({ position, message }) => (
          <li key={position}>
            <Code>{message.id}</Code>
          </li>
        ))}
        {sorted.length > NAMED_ENTRIES && (
          <li>and {grouped(sorted.length - NAMED_ENTRIES)} more</li>
        )}
      </ul>
    ),
    async *pages() {
      for (let end = PAGE_ENTRIES; end - PAGE_ENTRIES < sorted.length; end += PAGE_ENTRIES)
        yield { entries: sorted.slice(end - PAGE_ENTRIES, end), share: end / sorted.length };
    },
  };
}

/** Such as "3 dead letters", or "about 12,000 dead letters". */
export function countInWords(survey: Survey, filter: DeadLetterFilter): string {
  const count = inWholeLog(survey, survey.matched);
  if (survey.done || !isFiltered(filter)) return plural(count, 'dead letter');
  return count > 0 ? `about ${plural(count, 'dead letter')}` : 'few if any dead letters';
}

/** Leaves out those that came after the survey, which the user has not been told of. */
export function matching(queuePrefix: string, filter: DeadLetterFilter, survey: Survey): Selection {
  const { segmentStart, lastPosition } = survey.stats;
  const request = { queuePrefix, ...filter, through: lastPosition, amount: PAGE_ENTRIES };
  const count = countInWords(survey, filter);
  return {
    description: isFiltered(filter) ? `what matches this filter: ${count}` : `all ${count}`,
    details: isFiltered(filter) ? <FilterInWords filter={filter} /> : undefined,
    async *pages(signal) {
      // To the service, a `through` of 0 is no bound.
      if (lastPosition === 0) return;
      for await (const { entries, next } of deadLetterPages(deckard, request, { signal }))
        yield { entries, share: (next - segmentStart) / (lastPosition - segmentStart) };
    },
  };
}
