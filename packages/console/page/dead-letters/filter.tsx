import type { VNode } from 'preact';
import type { DeadLetterFilter } from '#client';
import { causeSchema } from '#contract';
import { go, linkTo, type Params } from '../route.ts';

export function filterIn({ cause, reason, queue, from, to }: Params): DeadLetterFilter {
  // A time that is no number stays as it is, for the service to refuse: dropping it would widen the filter.
  const instant = (text?: string): number | undefined => (text || undefined) as number | undefined;
  return {
    cause: cause as DeadLetterFilter['cause'],
    reasonContains: reason,
    queue,
    startAtMs: instant(from),
    endAtMs: instant(to),
  };
}

export const isFiltered = (filter: DeadLetterFilter): boolean =>
  Object.values(filter).some(Boolean);

/** The address holds epoch milliseconds, which mean the same in every zone. The field takes local time. */
function toLocal(text?: string): string {
  const date = new Date(Number(text || Number.NaN));
  if (Number.isNaN(date.getTime())) return '';
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

const fromLocal = (text: string, plusMs: number): string =>
  text && String(Date.parse(text) + plusMs);

export function Filter({ params }: { params: Params }): VNode {
  function apply(event: SubmitEvent): void {
    event.preventDefault();
    const {
      from = '',
      to = '',
      ...others
    } = Object.fromEntries(new FormData(event.currentTarget as HTMLFormElement)) as Params;
    go({ ...others, from: fromLocal(from, 0), to: fromLocal(to, 59_999), after: '' });
  }
  return (
    <form class="filter" aria-label="Filter" onSubmit={apply}>
      <label>
        Reason holds
        <input type="search" name="reason" defaultValue={params.reason} />
      </label>
      <label>
        Queue
        <input name="queue" defaultValue={params.queue} />
      </label>
      <label>
        Cause
        <select name="cause">
          {['', ...causeSchema.options].map((cause) => (
            <option key={cause} value={cause} selected={cause === (params.cause ?? '')}>
              {cause || 'any'}
            </option>
          ))}
        </select>
      </label>
      <label>
        From
        <input type="datetime-local" name="from" defaultValue={toLocal(params.from)} />
      </label>
      <label>
        To
        <input type="datetime-local" name="to" defaultValue={toLocal(params.to)} />
      </label>
      <button type="submit">Filter</button>
      {isFiltered(filterIn(params)) && (
        <a href={linkTo('dead-letters', { name: params.name })}>Clear</a>
      )}
    </form>
  );
}
