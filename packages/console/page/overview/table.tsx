import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { grouped, plural } from '../format.ts';
import { Badge, Count, Text } from '../parts/text.tsx';
import { linkTo, linkWith } from '../route.ts';
import type { QueueRow } from '../service.ts';
import type { Group } from './groups.ts';

const STATES = ['ready', 'leased', 'locked'] as const;

/** Only so many rows are drawn, however many queues there are. */
const PAGE_ROWS = 50;

/** Of each prefix, when there are several. */
const PREVIEW_ROWS = 4;

export function QueueTable({
  groups,
  sort,
  search,
}: {
  groups: Group[];
  sort?: string;
  search: string;
}): VNode {
  const [limit, setLimit] = useState(PAGE_ROWS);
  const isOne = groups.length === 1;
  const left = (isOne ? (groups[0] as Group).queues.length : groups.length) - limit;
  return (
    <div class="card table">
      <table aria-label="Queues">
        <thead>
          <tr>
            {['name', ...STATES, 'dead'].map((column) => (
              <th
                key={column}
                class={column === 'name' ? undefined : 'number'}
                aria-sort={
                  column === sort ? (column === 'name' ? 'ascending' : 'descending') : undefined
                }
              >
                <a href={linkWith({ sort: column === sort ? '' : column })}>{column}</a>
              </th>
            ))}
          </tr>
        </thead>
        {groups.slice(0, limit).map((group) => (
          <GroupRows
            key={group.prefix}
            group={group}
            limit={isOne ? limit : PREVIEW_ROWS}
            more={isOne ? undefined : linkTo('prefix', { name: group.prefix, search, sort })}
          />
        ))}
      </table>
      {left > 0 && (
        <footer>
          <button type="button" onClick={() => setLimit(limit + PAGE_ROWS)}>
            Show more of the other {grouped(left)}
          </button>
        </footer>
      )}
    </div>
  );
}

function GroupRows({ group, limit, more }: { group: Group; limit: number; more?: string }): VNode {
  const { prefix, queues, dead } = group;
  const [first] = queues;
  const isLone = queues.length === 1 && first?.queue === prefix;
  return (
    <tbody>
      <tr class="group">
        <th scope="rowgroup">
          {isLone ? (
            <QueueName row={first} />
          ) : (
            <>
              <a href={linkTo('prefix', { name: prefix })}>
                <Text>{prefix}</Text>
              </a>{' '}
              <span class="faint">
                {queues.length > 0 ? plural(queues.length, 'queue') : 'no messages'}
              </span>
            </>
          )}
        </th>
        {STATES.map((state) => (
          <td key={state} class="number">
            <Count of={group[state]} />
          </td>
        ))}
        <td class="number">
          {dead > 0 ? (
            <a class="badge dead" href={linkTo('dead-letters', { name: prefix })}>
              {grouped(dead)}
            </a>
          ) : (
            <Count of={0} />
          )}
        </td>
      </tr>
      {!isLone &&
        queues.slice(0, limit).map((row) => (
          <tr key={row.queue}>
            <td class="nested">
              <QueueName row={row} />
            </td>
            {STATES.map((state) => (
              <td key={state} class="number">
                <Count of={row[state]} />
              </td>
            ))}
            <td />
          </tr>
        ))}
      {more && queues.length > limit && (
        <tr>
          <td class="nested" colSpan={5}>
            <a class="faint" href={more}>
              and {grouped(queues.length - limit)} more
            </a>
          </td>
        </tr>
      )}
    </tbody>
  );
}

function QueueName({ row: { queue, paused } }: { row: QueueRow }): VNode {
  return (
    <>
      <a href={linkTo('queue', { name: queue })}>
        <Text>{queue}</Text>
      </a>{' '}
      {paused && <Badge kind="paused" />}
    </>
  );
}
