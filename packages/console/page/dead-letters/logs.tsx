import type { VNode } from 'preact';
import type { ReplyOf } from '#client';
import { type Loaded, POLL_MS, useLoaded } from '../loading.ts';
import { Problem } from '../parts/problem.tsx';
import { CountCell, Link } from '../parts/text.tsx';
import { linkTo } from '../route.ts';
import { deckard, gather } from '../service.ts';

/** A listing costs a storage read for each log. */
const POLL_MS_PER_LOG = 100;

export function useLogs(): Loaded<ReplyOf<'dlq/list-logs'>['logs']> {
  return useLoaded(
    'logs',
    (signal) => gather(deckard.dlq.listLogs({ withHeld: true }, { signal }), Infinity),
    {
      everyMs: ({ length }) => Math.max(POLL_MS, length * POLL_MS_PER_LOG),
    },
  );
}

export function Logs(): VNode {
  const { value, error } = useLogs();
  return (
    <>
      <header class="title">
        <h1>Dead letters</h1>
      </header>
      <Problem error={error} />
      {value?.length ? (
        <div class="card table">
          <table aria-label="Logs">
            <thead>
              <tr>
                <th>Prefix</th>
                <th class="number">Dead letters</th>
                <th class="number">Held, for lack of room</th>
              </tr>
            </thead>
            <tbody>
              {value
                .toSorted((one, other) => other.entries - one.entries)
                .map(({ queuePrefix: name, entries, held = 0 }) => (
                  <tr key={name}>
                    <td>
                      <Link to={linkTo('dead-letters', { name })}>{name}</Link>
                    </td>
                    <CountCell of={entries} />
                    <CountCell of={held} />
                  </tr>
                ))}
            </tbody>
          </table>
        </div>
      ) : (
        !error && (
          <p class="card empty">
            {value
              ? 'No dead letters. A message comes here when a worker gives up on it, or it uses up its attempts.'
              : 'Loading…'}
          </p>
        )
      )}
    </>
  );
}
