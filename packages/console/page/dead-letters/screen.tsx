import type { VNode } from 'preact';
import { formatSize } from '#contract/sizes';
import { plural } from '../format.ts';
import { POLL_MS, useLoaded } from '../loading.ts';
import { Problem } from '../parts/problem.tsx';
import { Text, Time } from '../parts/text.tsx';
import { linkTo, type Params } from '../route.ts';
import { deckard } from '../service.ts';
import { Filter, filterIn } from './filter.tsx';
import { Letters, OneLetter } from './letters.tsx';
import { Readers } from './readers.tsx';
import { Reasons } from './reasons.tsx';

const NEARLY_FULL = 0.9;

export function DeadLetters({ prefix, params }: { prefix: string; params: Params }): VNode {
  const { value: stats, error } = useLoaded(
    prefix,
    (signal) => deckard.dlq.stats({ queuePrefix: prefix }, { signal }),
    POLL_MS,
  );
  const filter = filterIn(params);
  return (
    <>
      <header class="title">
        <h1>
          <span class="faint">Dead letters of</span> <Text>{prefix}</Text>
        </h1>
        <a href={linkTo('prefix', { name: prefix })}>Its queues and settings</a>
      </header>
      <Problem error={error} />
      {stats && (
        <>
          <p class="faint">
            {plural(stats.entries, 'dead letter')}, using {formatSize(stats.bytes)} of{' '}
            {formatSize(stats.maxBytes)}.{' '}
            {stats.oldestAtMs && (
              <>
                The oldest died <Time atMs={stats.oldestAtMs} />.
              </>
            )}{' '}
            {stats.droppedEvents > 0 &&
              `${plural(stats.droppedEvents, 'dead letter')} had to be dropped.`}
          </p>
          {stats.bytes > stats.maxBytes * NEARLY_FULL && (
            <p class="hint">
              This log is nearly full. Redrive or delete some of it, or raise its size limit.
            </p>
          )}
          <Reasons prefix={prefix} stats={stats} />
          <section>
            <Filter key={JSON.stringify(filter)} params={params} />
            <Letters
              prefix={prefix}
              filter={filter}
              after={Number(params.after) || 0}
              stats={stats}
            />
          </section>
          <Readers prefix={prefix} stats={stats} />
        </>
      )}
      {params.position && <OneLetter prefix={prefix} position={Number(params.position)} />}
    </>
  );
}
