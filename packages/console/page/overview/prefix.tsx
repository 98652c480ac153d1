import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { countsOf, depthOf } from '../counts.ts';
import { useLogStats } from '../dead-letters/survey.ts';
import { POLL_MS, useLoaded } from '../loading.ts';
import { Depth, recordDepth } from '../parts/depth.tsx';
import { LastPull } from '../parts/last-pull.tsx';
import { Problem } from '../parts/problem.tsx';
import { Badge, Text } from '../parts/text.tsx';
import { AddMessage } from '../queue/add-message.tsx';
import { type QueueStatus, readStatus } from '../queue/status.ts';
import type { Params } from '../route.ts';
import type { QueueRow } from '../service.ts';
import { type Levels, readLevels } from '../settings/levels.ts';
import { HalfDone, PauseButton } from '../settings/pause.tsx';
import { Settings } from '../settings/settings.tsx';
import { Why } from '../why/why.tsx';
import { Listing, useQueues } from './listing.tsx';

const isShared = (hold?: string | null): boolean => /^(prefix|shared)_/.test(hold ?? '');

/** The API tells what holds a prefix only through its queues, so this also reads the one most likely to show it. */
async function readPrefix(
  queuePrefix: string,
  rows: QueueRow[],
  signal: AbortSignal,
): Promise<{ levels: Levels; example?: QueueStatus }> {
  const levels = await readLevels({ queuePrefix }, signal);
  const running = rows.filter(({ paused }) => !paused);
  const held = running.filter(({ heldBy }) => isShared(heldBy));
  const row = held.find(({ ready }) => ready > 0) ?? held[0] ?? running[0] ?? rows[0];
  return { levels, example: row && (await readStatus(row.queue, signal)) };
}

export function Prefix({ prefix, params }: { prefix: string; params: Params }): VNode {
  const scope = { queuePrefix: prefix };
  const queues = useQueues(prefix);
  const rows = queues.value;
  const log = useLogStats(prefix);
  const status = useLoaded(prefix, (signal) => readPrefix(prefix, rows ?? [], signal), {
    everyMs: POLL_MS,
    version: rows && 'listed',
  });
  const { levels, example } = status.value ?? {};
  const entries = log.value?.entries;
  const dead = useMemo(() => new Map(entries ? [[prefix, entries]] : []), [entries]);
  const samples = useMemo(() => rows && recordDepth(`prefix ${prefix}`, depthOf(rows)), [rows]);
  return (
    <>
      <header class="title">
        <h1>
          <span class="faint">Prefix</span> <Text>{prefix}</Text>{' '}
          {levels?.own.paused && !example?.isHalfDone && <Badge kind="paused" />}
        </h1>
        <AddMessage prefix={prefix} />
        {levels && <PauseButton scope={scope} levels={levels} />}
      </header>
      <Problem error={queues.error ?? status.error ?? log.error} />
      {example?.isHalfDone && <HalfDone status={example} />}
      {example?.explanation && isShared(example.explanation.cause) && (
        <Why explanation={example.explanation} />
      )}
      <Depth counts={rows && { ...countsOf(rows), dead: entries }} samples={samples} />
      <LastPull rows={rows} />
      <Listing queues={queues} dead={dead} params={params} />
      {levels && <Settings scope={scope} levels={levels} />}
    </>
  );
}
