import type { VNode } from 'preact';
import type { Message } from '#client';
import { scheduleText } from '#client/schedule-text';
import { clockTime, grouped } from '../format.ts';
import { useLoaded } from '../loading.ts';
import { StateBadge } from '../parts/message-details.tsx';
import { Problem } from '../parts/problem.tsx';
import { Link, Score, Text, Time } from '../parts/text.tsx';
import { go, linkWith, type Params } from '../route.ts';
import { deckard } from '../service.ts';
import { MessageActions } from './actions.tsx';

const PAGE_MESSAGES = 20;

/** It does not poll, so that no row moves under the pointer. */
export function Messages({ queue, params }: { queue: string; params: Params }): VNode {
  const { state, cursor } = params;
  const request = { queue, state: state as Message['state'], cursor, limit: PAGE_MESSAGES };
  const { value, error, atMs } = useLoaded(request, (signal) =>
    deckard.call('list-messages', request, { signal }),
  );

  function find(event: SubmitEvent): void {
    event.preventDefault();
    go({ id: String(new FormData(event.currentTarget as HTMLFormElement).get('id')) });
  }

  return (
    <section>
      <div class="tools">
        <nav class="tabs" aria-label="State">
          {[undefined, 'ready', 'leased', 'locked', 'parked'].map((each) => (
            <a
              key={each}
              href={linkWith({ state: each, cursor: '' })}
              aria-current={each === state}
            >
              {each ?? 'all'}
            </a>
          ))}
        </nav>
        <form onSubmit={find}>
          <input type="search" name="id" aria-label="Open by id" placeholder="Open by id ( / )" />
        </form>
      </div>
      <Problem error={error} />
      {value?.messages.length ? (
        <div class="card table">
          <table aria-label="Messages">
            <thead>
              <tr>
                <th>Id</th>
                <th>State</th>
                <th>Score</th>
                <th>Due</th>
                <th>Schedule</th>
                <th>Last result</th>
                <th class="number">Actions</th>
              </tr>
            </thead>
            <tbody>
              {value.messages.map((message) => (
                <Row key={message.id} message={message} />
              ))}
            </tbody>
          </table>
        </div>
      ) : (
        !error && (
          <p class="card empty">
            {value ? `No ${cursor ? 'more ' : ''}${state ?? ''} messages.` : 'Loading…'}
          </p>
        )
      )}
      <nav class="pages" aria-label="Pages">
        {atMs && <span class="faint">Read {clockTime(atMs)}</span>}
        {cursor && <a href={linkWith({ cursor: '' })}>First page</a>}
        {value?.cursor && <a href={linkWith({ cursor: value.cursor })}>Next page</a>}
      </nav>
    </section>
  );
}

function Row({ message }: { message: Message }): VNode {
  const { id, score, dueAtMs } = message;
  return (
    <tr>
      <td class="clipped">
        <Link to={linkWith({ id })}>{id}</Link>
      </td>
      <td>
        <StateBadge message={message} />
      </td>
      <td>
        <Score score={score} />
      </td>
      <td>{dueAtMs && <Time atMs={dueAtMs} />}</td>
      <td class="clipped narrow">
        <Text>{scheduleText(message)}</Text>
      </td>
      <td class="clipped">
        <LastResult message={message} />
      </td>
      <td class="actions">
        <MessageActions message={message} />
      </td>
    </tr>
  );
}

function LastResult({
  message: { lastAckAtMs, lastNackAtMs, lastReason, diagnostics },
}: {
  message: Message;
}): VNode {
  const failures = diagnostics.consecutiveNacks;
  if (failures === 0)
    return lastAckAtMs ? (
      <>
        Acked <Time atMs={lastAckAtMs} />
      </>
    ) : (
      <span class="faint">None</span>
    );
  return (
    <>
      Nacked {lastNackAtMs && <Time atMs={lastNackAtMs} />}
      {failures > 1 && ` (${grouped(failures)} in a row)`}
      {lastReason && ': '}
      <Text>{lastReason}</Text>
    </>
  );
}
