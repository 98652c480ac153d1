/** All queues, or those of one prefix. */
import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { LIMITS } from '#contract/limits';
import { prefixOf } from '#contract/prefix';
import { useDeadCounts } from '../dead-letters/logs.tsx';
import { clockTime, grouped } from '../format.ts';
import { type Loaded, POLL_MS, useLoaded } from '../loading.ts';
import { Depth, recordDepth } from '../parts/depth.tsx';
import { Problem } from '../parts/problem.tsx';
import { Badge, Text } from '../parts/text.tsx';
import { AddMessage } from '../queue/add-message.tsx';
import { amend, linkTo, type Params } from '../route.ts';
import { deckard, gather, type QueueRow } from '../service.ts';
import { PauseButton, Settings, useSettings } from '../settings/settings.tsx';
import { groupsOf, totalOf } from './groups.ts';
import { QueueTable } from './table.tsx';

const MAX_QUEUES = 20_000;

/** A listing costs Redis commands for each queue, so a long one is repeated less often. */
const POLL_MS_PER_QUEUE = 20;

function useQueues(queuePrefix?: string): Loaded<QueueRow[]> {
  return useLoaded(
    queuePrefix,
    (signal) =>
      gather(deckard.listQueues({ queuePrefix, limit: LIMITS.batchItems }, { signal }), MAX_QUEUES),
    ({ length }) => Math.max(POLL_MS, length * POLL_MS_PER_QUEUE),
  );
}

export function Overview({ params }: { params: Params }): VNode {
  const queues = useQueues();
  const dead = useDeadCounts();
  const depth = useLoaded(
    'all',
    async (signal) => recordDepth('all', (await deckard.count({}, { signal })).count),
    POLL_MS,
  );
  const deadTotal = dead.value && [...dead.value.values()].reduce((sum, count) => sum + count, 0);
  const isNew = queues.value?.length === 0 && deadTotal === 0 && !params.search;
  return (
    <>
      <header class="title">
        <h1>Queues</h1>
        <AddMessage />
      </header>
      <Problem error={queues.error ?? dead.error ?? depth.error} />
      {isNew ? (
        <FirstSteps />
      ) : (
        <>
          <Depth
            counts={queues.value && { ...totalOf(queues.value), dead: deadTotal }}
            samples={depth.value}
          />
          <Listing queues={queues} dead={dead.value} params={params} />
        </>
      )}
    </>
  );
}

export function Prefix({ prefix, params }: { prefix: string; params: Params }): VNode {
  const scope = { queuePrefix: prefix };
  const queues = useQueues(prefix);
  const settings = useSettings(scope);
  const log = useLoaded(prefix, (signal) => deckard.dlq.stats(scope, { signal }), POLL_MS);
  const entries = log.value?.entries;
  const dead = useMemo(() => new Map(entries ? [[prefix, entries]] : []), [entries]);
  const total = queues.value && totalOf(queues.value);
  const samples = useMemo(
    () => total && recordDepth(`prefix ${prefix}`, total.ready + total.leased + total.locked),
    [queues.value],
  );
  return (
    <>
      <header class="title">
        <h1>
          <span class="faint">Prefix</span> <Text>{prefix}</Text>{' '}
          {settings.value?.own.paused && <Badge kind="paused" />}
        </h1>
        <AddMessage queue={`${prefix}::`} />
        {settings.value && <PauseButton scope={scope} levels={settings.value} />}
      </header>
      <Problem error={queues.error ?? settings.error ?? log.error} />
      <Depth counts={total && { ...total, dead: entries }} samples={samples} />
      <Listing queues={queues} dead={dead} params={params} />
      {settings.value && <Settings scope={scope} levels={settings.value} />}
    </>
  );
}

function Listing({
  queues,
  dead,
  params,
}: {
  queues: Loaded<QueueRow[]>;
  dead?: Map<string, number>;
  params: Params;
}): VNode {
  const { search = '', sort } = params;
  const { value, error, atMs } = queues;
  const groups = useMemo(
    () => groupsOf(value ?? [], dead ?? new Map(), search, sort),
    [value, dead, search, sort],
  );
  return (
    <section>
      <div class="tools">
        <input
          type="search"
          aria-label="Search queues"
          placeholder="Search queues ( / )"
          defaultValue={search}
          onInput={({ currentTarget }) => amend({ search: currentTarget.value })}
        />
        {atMs && (
          <span class="faint">
            {value?.length === MAX_QUEUES && `Only the first ${grouped(MAX_QUEUES)} queues. `}
            Counted {clockTime(atMs)}
          </span>
        )}
      </div>
      {groups.length > 0 ? (
        <QueueTable groups={groups} sort={sort} search={search} />
      ) : (
        <p class="card empty">
          {value
            ? `No queue ${search ? 'of that name' : 'here'} holds a message.`
            : error
              ? 'The queues could not be listed.'
              : 'Loading…'}{' '}
          {search && (
            <>
              Open the queue{' '}
              <a href={linkTo('queue', { name: search })}>
                <Text>{search}</Text>
              </a>{' '}
              or the prefix{' '}
              <a href={linkTo('prefix', { name: prefixOf(search) })}>
                <Text>{prefixOf(search)}</Text>
              </a>
              .
            </>
          )}
        </p>
      )}
    </section>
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
