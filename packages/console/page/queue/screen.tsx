import type { ComponentChildren, VNode } from 'preact';
import { prefixOf } from '#contract/prefix';
import { Reasons } from '../dead-letters/reasons.tsx';
import { plural } from '../format.ts';
import { POLL_MS, useLoaded } from '../loading.ts';
import { type Counts, Depth, recordDepth } from '../parts/depth.tsx';
import { Problem } from '../parts/problem.tsx';
import { Badge, Text } from '../parts/text.tsx';
import { linkTo, type Params } from '../route.ts';
import { deckard } from '../service.ts';
import { type Levels, PauseButton, Settings, useSettings } from '../settings/settings.tsx';
import { Purge } from './actions.tsx';
import { AddMessage } from './add-message.tsx';
import { Messages } from './messages.tsx';

const EMPTY: Counts = { ready: 0, leased: 0, locked: 0 };

export function Queue({ queue, params }: { queue: string; params: Params }): VNode {
  const prefix = prefixOf(queue);
  const settings = useSettings({ queue });
  const log = useLoaded(
    prefix,
    (signal) => deckard.dlq.stats({ queuePrefix: prefix }, { signal }),
    POLL_MS,
  );
  const { value, error } = useLoaded(
    queue,
    async (signal) => {
      const [counts = EMPTY] = (await deckard.call('list-queues', { queue }, { signal })).queues;
      const depth = counts.ready + counts.leased + counts.locked;
      return { counts, depth, samples: recordDepth(`queue ${queue}`, depth) };
    },
    POLL_MS,
  );
  const levels = settings.value;
  const hint = value && levels && diagnose(prefix, value.counts, levels);
  return (
    <>
      <header class="title">
        <h1>
          <Text>{queue}</Text>{' '}
          {(levels?.own.paused || levels?.inherited?.paused) && <Badge kind="paused" />}
        </h1>
        <a href={linkTo('prefix', { name: prefix })}>Its prefix</a>
        <AddMessage queue={queue} />
        {levels && <PauseButton scope={{ queue }} levels={levels} />}
        <Purge queue={queue} depth={value?.depth ?? 0} />
      </header>
      <Problem error={error ?? settings.error ?? log.error} />
      {hint && <p class="hint">{hint}</p>}
      <Depth
        counts={value && { ...value.counts, dead: log.value?.entries }}
        samples={value?.samples}
        deadLabel="in its prefix"
      />
      {log.value && <Reasons prefix={prefix} queue={queue} stats={log.value} />}
      <Messages queue={queue} params={params} />
      {levels && <Settings scope={{ queue }} levels={levels} />}
    </>
  );
}

/** What may be keeping ready messages from workers. */
function diagnose(
  prefix: string,
  { ready, leased }: Counts,
  { own, inherited }: Levels,
): ComponentChildren {
  if (inherited?.paused)
    return (
      <>
        Workers get nothing, because{' '}
        <a href={linkTo('prefix', { name: prefix })}>the whole prefix</a> is paused.
      </>
    );
  if (own.paused) return 'Workers get nothing, because this queue is paused.';
  if (ready === 0) return null;
  const maxInFlight = own.maxInFlight || inherited?.maxInFlight;
  if (maxInFlight && leased >= maxInFlight)
    return `Ready messages wait, because it is at its limit of ${plural(maxInFlight, 'lease')} at once.`;
  if (leased > 0) return null;
  return own.rateLimit || inherited?.rateLimit
    ? 'Messages are ready and none is leased. The rate limit may be holding them, or no worker is running.'
    : 'Messages are ready and none is leased. If that lasts, no worker is running, or one has locked the queue.';
}
