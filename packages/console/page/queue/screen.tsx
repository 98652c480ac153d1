import type { VNode } from 'preact';
import { prefixOf } from '#contract/prefix';
import { countsOf, depthOf } from '../counts.ts';
import { QueueReasons } from '../dead-letters/reasons.tsx';
import { useLogStats } from '../dead-letters/survey.ts';
import { POLL_MS, useLoaded } from '../loading.ts';
import { Depth, recordDepth } from '../parts/depth.tsx';
import { LastPull } from '../parts/last-pull.tsx';
import { Problem } from '../parts/problem.tsx';
import { Badge, Text } from '../parts/text.tsx';
import { linkTo, type Params } from '../route.ts';
import { HalfDone, PauseButton } from '../settings/pause.tsx';
import { Settings } from '../settings/settings.tsx';
import { Why } from '../why/why.tsx';
import { Purge } from './actions.tsx';
import { AddMessage } from './add-message.tsx';
import { Messages } from './messages.tsx';
import { OneMessage } from './one-message.tsx';
import { readStatus } from './status.ts';

export function Queue({ queue, params }: { queue: string; params: Params }): VNode {
  const prefix = prefixOf(queue);
  const log = useLogStats(prefix);
  const { value: status, error } = useLoaded(
    queue,
    async (signal) => {
      const latest = await readStatus(queue, signal);
      return { ...latest, samples: recordDepth(`queue ${queue}`, depthOf(latest.rows)) };
    },
    { everyMs: POLL_MS },
  );
  return (
    <>
      <header class="title">
        <h1>
          <Text>{queue}</Text> {status?.isPaused && <Badge kind="paused" />}
        </h1>
        <a href={linkTo('prefix', { name: prefix })}>Its prefix</a>
        <AddMessage queue={queue} />
        {status && <PauseButton scope={{ queue }} levels={status.levels} />}
        <Purge queue={queue} depth={depthOf(status?.rows ?? [])} />
      </header>
      <Problem error={error ?? log.error} />
      {status?.isHalfDone ? (
        <HalfDone status={status} />
      ) : (
        status?.explanation && <Why explanation={status.explanation} />
      )}
      <Depth
        counts={status && { ...countsOf(status.rows), dead: log.value?.entries }}
        samples={status?.samples}
        deadLabel="in its prefix"
      />
      <LastPull rows={status?.rows} />
      {log.value && log.value.entries > 0 && <QueueReasons queue={queue} stats={log.value} />}
      <Messages queue={queue} params={params} />
      {status && <Settings scope={{ queue }} levels={status.levels} />}
      {params.id && <OneMessage queue={queue} id={params.id} />}
    </>
  );
}
