import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { DeadLetter, DeadLetterFilter } from '#client';
import { useLoaded } from '../loading.ts';
import { Dialog } from '../parts/dialog.tsx';
import { MessageDetails } from '../parts/message-details.tsx';
import { Problem } from '../parts/problem.tsx';
import { Text, Time } from '../parts/text.tsx';
import { amend, linkWith } from '../route.ts';
import { deckard, gather, type LogStats } from '../service.ts';
import { chosen, LetterActions, matching } from './actions.tsx';
import { isFiltered } from './filter.tsx';

const PAGE_ENTRIES = 25;

interface Props {
  prefix: string;
  filter: DeadLetterFilter;
  after: number;
  stats: LogStats;
}

export function Letters({ prefix, filter, after, stats }: Props): VNode {
  const request = { queuePrefix: prefix, ...filter, after, amount: PAGE_ENTRIES + 1 };
  const { value, error } = useLoaded(request, (signal) =>
    gather(deckard.listDeadLetters(request, { signal }), request.amount),
  );
  const entries = value?.slice(0, PAGE_ENTRIES) ?? [];
  const positions = entries.map(({ position }) => position);
  const [ticked, setTicked] = useState<number[]>([]);
  const picks = ticked.filter((position) => positions.includes(position));
  const toggle = (position: number): void =>
    setTicked(
      picks.includes(position) ? picks.filter((each) => each !== position) : [...picks, position],
    );
  const isAll = picks.length === positions.length;
  const all = matching(prefix, isFiltered(filter) ? filter : undefined, stats);
  return (
    <>
      <div class="tools">
        <div>
          <LetterActions selection={chosen(prefix, picks, 'chosen')} />
        </div>
        <div>
          <LetterActions selection={{ ...all, isEmpty: entries.length === 0 && after === 0 }} />
        </div>
      </div>
      <Problem error={error} />
      {entries.length > 0 ? (
        <div class="card table">
          <table aria-label="Dead letters">
            <thead>
              <tr>
                <th class="tick">
                  <input
                    type="checkbox"
                    aria-label="Choose all on this page"
                    checked={isAll}
                    onChange={() => setTicked(isAll ? [] : positions)}
                  />
                </th>
                <th>Id</th>
                <th>Queue</th>
                <th>Reason</th>
                <th>Cause</th>
                <th>Died</th>
              </tr>
            </thead>
            <tbody>
              {entries.map(({ position, message, reason, cause, deadAtMs }) => (
                <tr key={position}>
                  <td>
                    <input
                      type="checkbox"
                      aria-label={`Choose ${message.id}`}
                      checked={picks.includes(position)}
                      onChange={() => toggle(position)}
                    />
                  </td>
                  <td class="clipped">
                    <a href={linkWith({ position: String(position) })}>
                      <Text>{message.id}</Text>
                    </a>
                  </td>
                  <td class="clipped">
                    <Text>{message.queue}</Text>
                  </td>
                  <td class="clipped">
                    <Text>{reason}</Text>
                  </td>
                  <td>{cause}</td>
                  <td>
                    <Time atMs={deadAtMs} />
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
              ? `No ${after ? 'more ' : ''}dead letters${isFiltered(filter) ? ' match' : ''}.`
              : 'Searching…'}
          </p>
        )
      )}
      <nav class="pages" aria-label="Pages">
        {after > 0 && <a href={linkWith({ after: '' })}>First page</a>}
        {value?.[PAGE_ENTRIES] && (
          <a href={linkWith({ after: String(positions.at(-1)) })}>Next page</a>
        )}
      </nav>
    </>
  );
}

export function OneLetter({ prefix, position }: { prefix: string; position: number }): VNode {
  const { value, error } = useLoaded(
    [prefix, position],
    async (signal): Promise<DeadLetter | null> => {
      const { entries } = await deckard.dlq.read(
        { queuePrefix: prefix, after: position - 1, amount: 1 },
        { signal },
      );
      return entries.find((entry) => entry.position === position) ?? null;
    },
  );
  const close = (): void => amend({ position: '' });
  return (
    <Dialog
      title={value ? <Text>{value.message.id}</Text> : `Position ${position}`}
      isWide
      onClose={close}
    >
      <Problem error={error} />
      {value ? (
        <MessageDetails
          message={value.message}
          facts={{
            Reason: value.reason && (
              <pre>
                <Text>{value.reason}</Text>
              </pre>
            ),
            Cause: value.cause,
            Died: <Time atMs={value.deadAtMs} inFull />,
            Position: position,
          }}
        />
      ) : (
        !error && (
          <p>
            {value === null
              ? 'This dead letter has been redriven, deleted or cleaned.'
              : 'Loading…'}
          </p>
        )
      )}
      <footer>
        {value && <LetterActions selection={chosen(prefix, [position], 'it')} />}
        <button type="button" onClick={close}>
          Close
        </button>
      </footer>
    </Dialog>
  );
}
