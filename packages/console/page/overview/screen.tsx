import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { countsOf } from '../counts.ts';
import { useLogs } from '../dead-letters/logs.tsx';
import { POLL_MS, useLoaded } from '../loading.ts';
import { Depth, recordDepth } from '../parts/depth.tsx';
import { Problem } from '../parts/problem.tsx';
import { AddMessage } from '../queue/add-message.tsx';
import type { Params } from '../route.ts';
import { deckard } from '../service.ts';
import { Listing, useQueues } from './listing.tsx';

export function Overview({ params }: { params: Params }): VNode {
  const queues = useQueues();
  const logs = useLogs();
  const depth = useLoaded(
    'all',
    async (signal) => recordDepth('all', (await deckard.count({}, { signal })).count),
    {
      everyMs: POLL_MS,
    },
  );
  const dead = useMemo(
    () => new Map(logs.value?.map((log) => [log.queuePrefix, log.entries])),
    [logs.value],
  );
  const deadTotal = logs.value?.reduce((sum, { entries }) => sum + entries, 0);
  const isNew = queues.value?.length === 0 && deadTotal === 0 && !params.search;
  return (
    <>
      <header class="title">
        <h1>Queues</h1>
        <AddMessage />
      </header>
      <Problem error={queues.error ?? logs.error ?? depth.error} />
      {isNew ? (
        <FirstSteps />
      ) : (
        <>
          <Depth
            counts={queues.value && { ...countsOf(queues.value), dead: deadTotal }}
            samples={depth.value}
          />
          <Listing queues={queues} dead={dead} params={params} />
        </>
      )}
    </>
  );
}

function FirstSteps(): VNode {
  return (
    <section class="card first-steps">
      <h2>No messages yet</h2>
      <p>
        A queue appears here when it gets its first message. Use the button above, or the command:
      </p>
      <pre>{`npx deckard add pages --id /news --payload '{"depth": 1}'`}</pre>
      <p>
        or the client. Both find the queue by <code>DECKARD_URL</code>, which is at the top of this
        page.
      </p>
      <pre>{`import { Deckard } from 'deckard-serverless';\n\nawait new Deckard().add([{ queue: 'pages', id: '/news' }]);`}</pre>
    </section>
  );
}
