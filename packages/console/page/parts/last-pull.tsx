import type { VNode } from 'preact';
import type { QueueRow } from '../service.ts';
import { Time } from './text.tsx';

export function LastPull({ rows = [] }: { rows?: QueueRow[] }): VNode | null {
  if (rows.length === 0) return null;
  const atMs = rows.reduce((latest, { lastPullAtMs }) => Math.max(latest, lastPullAtMs ?? 0), 0);
  return (
    <p class="faint">
      {atMs > 0 ? (
        <>
          A worker last pulled <Time atMs={atMs} />, or up to a minute after that.
        </>
      ) : (
        'No pull by a worker is on record.'
      )}
    </p>
  );
}
