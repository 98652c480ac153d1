import type { VNode } from 'preact';
import { type Loaded, POLL_MS, useLoaded } from '../loading.ts';
import { Problem } from '../parts/problem.tsx';
import { Count, Text } from '../parts/text.tsx';
import { linkTo } from '../route.ts';
import { deckard, gather } from '../service.ts';

/** A listing costs a storage read for each log. */
const POLL_MS_PER_LOG = 100;

/** By prefix. */
export function useDeadCounts(): Loaded<Map<string, number>> {
  return useLoaded(
    'logs',
    async (signal) => {
      const logs = await gather(deckard.dlq.listLogs({}, { signal }), Infinity);
      return new Map(logs.map(({ queuePrefix, entries }) => [queuePrefix, entries]));
    },
    ({ size }) => Math.max(POLL_MS, size * POLL_MS_PER_LOG),
  );
}

export function Logs(): VNode {
  const { value, error } = useDeadCounts();
  return (
    <>
      <header class="title">
        <h1>Dead letters</h1>
      </header>
      <Problem error={error} />
      {value?.size ? (
        <div class="card table">
          <table aria-label="Logs">
            <thead>
              <tr>
                <th>Prefix</th>
                <th class="number">Dead letters</th>
              </tr>
            </thead>
            <tbody>
              {[...value]
                .sort(([, one], [, other]) => other - one)
                .map(([name, entries]) => (
                  <tr key={name}>
                    <td>
                      <a href={linkTo('dead-letters', { name })}>
                        <Text>{name}</Text>
                      </a>
                    </td>
                    <td class="number">
                      <Count of={entries} />
                    </td>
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
