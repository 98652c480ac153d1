import type { VNode } from 'preact';
import type { Message } from '#client';
import { useLoaded } from '../loading.ts';
import { Dialog } from '../parts/dialog.tsx';
import { MessageDetails, StateBadge } from '../parts/message-details.tsx';
import { Problem } from '../parts/problem.tsx';
import { Count, Score, Text, Time } from '../parts/text.tsx';
import { amend, go, linkWith, type Params } from '../route.ts';
import { deckard } from '../service.ts';
import { MessageActions } from './actions.tsx';

const PAGE_MESSAGES = 20;

/** It does not poll, so that no row moves under the pointer. */
export function Messages({ queue, params }: { queue: string; params: Params }): VNode {
  const { state, cursor, id } = params;
  const request = { queue, state: state as Message['state'], cursor, limit: PAGE_MESSAGES };
  const { value, error } = useLoaded(request, (signal) =>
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
          {[undefined, 'ready', 'leased', 'locked'].map((each) => (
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
                <th class="number">Nacks in a row</th>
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
        {cursor && <a href={linkWith({ cursor: '' })}>First page</a>}
        {value?.cursor && <a href={linkWith({ cursor: value.cursor })}>Next page</a>}
      </nav>
      {id && <OneMessage queue={queue} id={id} />}
    </section>
  );
}

function Row({ message }: { message: Message }): VNode {
  const { id, score, dueAtMs, diagnostics } = message;
  return (
    <tr>
      <td class="clipped">
        <a href={linkWith({ id })}>
          <Text>{id}</Text>
        </a>
      </td>
      <td>
        <StateBadge message={message} />
      </td>
      <td>
        <Score score={score} />
      </td>
      <td>{dueAtMs && <Time atMs={dueAtMs} />}</td>
      <td class="number">
        <Count of={diagnostics.consecutiveNacks} />
      </td>
      <td class="actions">
        <MessageActions message={message} />
      </td>
    </tr>
  );
}

function OneMessage(key: { queue: string; id: string }): VNode {
  const { value, error } = useLoaded(key, (signal) => deckard.getById(key, { signal }));
  const message = value?.message;
  const close = (): void => amend({ id: '' });
  return (
    <Dialog title={<Text>{key.id}</Text>} isWide onClose={close}>
      <Problem error={error} />
      {message ? (
        <MessageDetails
          message={message}
          facts={{
            State: <StateBadge message={message} />,
            Due: message.dueAtMs && <Time atMs={message.dueAtMs} inFull />,
          }}
        />
      ) : (
        !error && <p>{value ? 'This queue holds no message with that id.' : 'Loading…'}</p>
      )}
      <footer>
        {message && <MessageActions message={message} />}
        <button type="button" onClick={close}>
          Close
        </button>
      </footer>
    </Dialog>
  );
}
