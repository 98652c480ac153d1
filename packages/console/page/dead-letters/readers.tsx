import type { VNode } from 'preact';
import { AskedAction } from '../parts/action.tsx';
import { Badge, Count, Text } from '../parts/text.tsx';
import { deckard, type LogStats } from '../service.ts';

export function Readers({
  prefix,
  stats: { readers, lastPosition },
}: {
  prefix: string;
  stats: LogStats;
}): VNode {
  const lowest = Math.min(...readers.map(({ position }) => position));
  async function forget(reader: string): Promise<string> {
    await deckard.dlq.deleteReader({ queuePrefix: prefix, reader });
    return 'Forgot the reader.';
  }
  return (
    <section>
      <header class="title">
        <h2>Readers</h2>
      </header>
      {readers.length === 0 ? (
        <p class="card empty">
          No reader has saved a position. <code>deckard dlq consume</code> is one.
        </p>
      ) : (
        <div class="card table">
          <table aria-label="Readers">
            <thead>
              <tr>
                <th>Reader</th>
                <th>State</th>
                <th class="number">Positions behind</th>
                <th class="number">Actions</th>
              </tr>
            </thead>
            <tbody>
              {readers
                .toSorted((one, other) => one.position - other.position)
                .map(({ reader, position, open }) => (
                  <tr key={reader}>
                    <td>
                      <Text>{reader}</Text>{' '}
                      {position === lowest && position < lastPosition && (
                        <Badge kind="paused">holds back cleaning</Badge>
                      )}
                    </td>
                    <td>{open ? 'open' : 'closed'}</td>
                    <td class="number">
                      <Count of={lastPosition - position} />
                    </td>
                    <td class="actions">
                      <AskedAction
                        label="Forget"
                        title="Forget this reader?"
                        verb="Forget"
                        isDestructive
                        run={() => forget(reader)}
                      >
                        <p>
                          <code>
                            <Text>{reader}</Text>
                          </code>{' '}
                          loses its position, and dead letters that it has not read may then be
                          cleaned.
                        </p>
                      </AskedAction>
                    </td>
                  </tr>
                ))}
            </tbody>
          </table>
        </div>
      )}
    </section>
  );
}
