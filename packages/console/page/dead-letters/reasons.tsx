import type { ComponentChildren, VNode } from 'preact';
import { useState } from 'preact/hooks';
import { prefixOf } from '#contract/prefix';
import { grouped, plural } from '../format.ts';
import { Problem } from '../parts/problem.tsx';
import { Count, Text } from '../parts/text.tsx';
import { linkTo, type Params } from '../route.ts';
import type { LogStats } from '../service.ts';
import { inWholeLog, type Survey, useSurvey } from './survey.ts';

const FIRST_GROUPS = 5;

export function QueueReasons({ queue, stats }: { queue: string; stats: LogStats }): VNode {
  const params = { name: prefixOf(queue), queue };
  const { value, error } = useSurvey(params.name, { queue }, stats);
  return value ? (
    <Reasons survey={value} params={params}>
      <a href={linkTo('dead-letters', params)}>Its dead letters</a>
    </Reasons>
  ) : (
    <Problem error={error} />
  );
}

/** Each group links to the log's screen, with these `params` and its pattern. */
export function Reasons({
  survey,
  params,
  children,
}: {
  survey: Survey;
  params: Params;
  children?: ComponentChildren;
}): VNode | null {
  const [limit, setLimit] = useState(FIRST_GROUPS);
  const { groups, matched, examined, done } = survey;
  if (matched === 0) return null;
  const shown = groups.slice(0, limit);
  const others = shown.reduce((left, { count }) => left - count, matched);
  return (
    <section aria-label="Reasons">
      <header class="title">
        <h2>
          Why messages die{' '}
          <span class="faint">
            {done
              ? `in ${plural(matched, 'dead letter')}`
              : `estimated from an even sample of ${grouped(examined)}`}
          </span>
        </h2>
        {children}
      </header>
      <ul class="card reasons">
        {shown.map(({ pattern, count, example }) => (
          <li key={pattern}>
            <a
              class="clipped"
              title={example}
              href={linkTo('dead-letters', { ...params, pattern, after: '', position: '' })}
            >
              <Text>{pattern}</Text>
            </a>
            <progress value={count / matched} aria-label="Share" />
            <Count of={inWholeLog(survey, count)} />
          </li>
        ))}
        {others > 0 && (
          <li>
            <span class="faint">
              Other reasons{' '}
              {groups.length > limit && (
                <button type="button" onClick={() => setLimit(Infinity)}>
                  Show more
                </button>
              )}
            </span>
            <progress value={others / matched} aria-label="Share" />
            <Count of={inWholeLog(survey, others)} />
          </li>
        )}
      </ul>
    </section>
  );
}
