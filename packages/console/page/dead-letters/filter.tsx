import type { VNode } from 'preact';
import type { DeadLetterFilter } from '#client';
import { causeSchema } from '#contract';
import { clockTime, nameIn } from '../format.ts';
import { Code, Text } from '../parts/text.tsx';
import { go, linkTo, linkWith, type Params } from '../route.ts';

export function filterIn({
  cause,
  reason,
  pattern,
  queue,
  id,
  from,
  to,
}: Params): DeadLetterFilter {
  // A time that is no number stays as it is, for the service to refuse: dropping it would widen the filter.
  const instant = (text?: string): number | undefined => (text || undefined) as number | undefined;
  return {
    cause: cause as DeadLetterFilter['cause'],
    reasonContains: reason,
    ignoreCase: reason ? true : undefined,
    reasonPattern: pattern,
    queue,
    id,
    startAtMs: instant(from),
    endAtMs: instant(to),
  };
}

export const isFiltered = (filter: DeadLetterFilter): boolean =>
  Object.values(filter).some(Boolean);

export function FilterInWords({ filter }: { filter: DeadLetterFilter }): VNode {
  const { reasonPattern, reasonContains, queue, id, cause, startAtMs, endAtMs } = filter;
  const terms = Object.entries({
    'The reason is like': reasonPattern,
    'The reason holds': reasonContains,
    'The queue is': queue,
    'The id is': id,
    'The cause is': cause,
    'It died from': startAtMs && clockTime(Number(startAtMs)),
    'It died up to': endAtMs && clockTime(Number(endAtMs)),
  });
  return (
    <ul>
      {terms.map(
        ([words, value]) =>
          value && (
            <li key={words}>
              {words} <Code>{value}</Code>
            </li>
          ),
      )}
    </ul>
  );
}

/** The address holds epoch milliseconds, which mean the same in every zone. The field takes local time. */
function toLocal(text?: string): string {
  const date = new Date(Number(text || Number.NaN));
  if (Number.isNaN(date.getTime())) return '';
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

const fromLocal = (text: string, plusMs: number): string =>
  text && String(Date.parse(text) + plusMs);

const TO_PARAMETER = {
  reason: nameIn,
  queue: nameIn,
  id: nameIn,
  cause: (text: string) => text,
  from: (text: string) => fromLocal(text, 0),
  to: (text: string) => fromLocal(text, 59_999),
};
type Field = keyof typeof TO_PARAMETER;

/** The fields that show something other than what is applied. */
export type Draft = Partial<Record<Field, string>>;

export function Filter({
  params,
  draft,
  setDraft,
}: {
  params: Params;
  draft: Draft;
  setDraft(draft: Draft): void;
}): VNode {
  function bind(name: Field): { name: string; value: string; onInput(event: Event): void } {
    const applied = name === 'from' || name === 'to' ? toLocal(params[name]) : (params[name] ?? '');
    function onInput({ currentTarget }: Event): void {
      const { value } = currentTarget as HTMLInputElement;
      const { [name]: _, ...others } = draft;
      setDraft(value === applied ? others : { ...others, [name]: value });
    }
    return { name, value: draft[name] ?? applied, onInput };
  }

  function apply(event: SubmitEvent): void {
    event.preventDefault();
    const changes = Object.entries(draft).map(([name, text]) => [
      name,
      TO_PARAMETER[name as Field](text),
    ]);
    setDraft({});
    go({ ...Object.fromEntries(changes), after: '' });
  }

  return (
    <form class="filter" aria-label="Filter" onSubmit={apply}>
      <label>
        Reason holds
        <input type="search" {...bind('reason')} />
      </label>
      <label>
        Queue
        <input {...bind('queue')} />
      </label>
      <label>
        Id
        <input {...bind('id')} />
      </label>
      <label>
        Cause
        <select {...bind('cause')}>
          {['', ...causeSchema.options].map((cause) => (
            <option key={cause} value={cause}>
              {cause || 'any'}
            </option>
          ))}
        </select>
      </label>
      <label>
        From
        <input type="datetime-local" {...bind('from')} />
      </label>
      <label>
        To
        <input type="datetime-local" {...bind('to')} />
      </label>
      <button type="submit">Filter</button>
      {isFiltered(filterIn(params)) && (
        <a href={linkTo('dead-letters', { name: params.name })}>Clear</a>
      )}
      {params.pattern && (
        <p>
          Only reasons like <Text>{params.pattern}</Text>{' '}
          <a href={linkWith({ pattern: '', after: '' })}>Any reason</a>
        </p>
      )}
    </form>
  );
}
