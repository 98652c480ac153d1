import type { VNode } from 'preact';
import type { DeadLetter } from '#client';
import { grouped } from '../format.ts';
import { useLoaded } from '../loading.ts';
import { Problem } from '../parts/problem.tsx';
import { Count, Text } from '../parts/text.tsx';
import { linkTo } from '../route.ts';
import { deckard, type LogStats } from '../service.ts';

const SAMPLED_POSITIONS = 500;
const SHOWN_REASONS = 5;

function commonest(entries: DeadLetter[]): [reason: string, count: number][] {
  const counts = new Map<string, number>();
  for (const { reason } of entries) counts.set(reason, (counts.get(reason) ?? 0) + 1);
  return [...counts].sort(([, one], [, other]) => other - one).slice(0, SHOWN_REASONS);
}

/** Why the latest dead letters of a prefix, or of one of its queues, died. */
export function Reasons({
  prefix,
  queue,
  stats,
}: {
  prefix: string;
  queue?: string;
  stats: LogStats;
}): VNode | null {
  const { value = [], error } = useLoaded([prefix, queue, stats.entries > 0], async (signal) => {
    const { lastPosition } = await deckard.dlq.stats({ queuePrefix: prefix }, { signal });
    const after = Math.max(0, lastPosition - SAMPLED_POSITIONS);
    return (
      await deckard.dlq.read(
        { queuePrefix: prefix, queue, after, amount: SAMPLED_POSITIONS },
        { signal },
      )
    ).entries;
  });
  if (stats.entries === 0 || value.length === 0) return <Problem error={error} />;
  return (
    <section aria-label="Reasons">
      <header class="title">
        <h2>
          Why messages die <span class="faint">in {grouped(value.length)} recent dead letters</span>
        </h2>
        {queue && <a href={linkTo('dead-letters', { name: prefix, queue })}>Its dead letters</a>}
      </header>
      <ul class="card reasons">
        {commonest(value).map(([reason, count]) => (
          <li key={reason}>
            <span class="clipped">
              {reason ? (
                <a href={linkTo('dead-letters', { name: prefix, queue, reason })}>
                  <Text>{reason}</Text>
                </a>
              ) : (
                <span class="faint">No reason given</span>
              )}
            </span>
            <progress value={count / value.length} aria-label="Share" />
            <Count of={count} />
          </li>
        ))}
      </ul>
    </section>
  );
}
