/** The table of queues, and the search by a queue's name or a message's id. */
import type { VNode } from 'preact';
import { useEffect, useMemo, useRef } from 'preact/hooks';
import { LIMITS } from '#contract/limits';
import { prefixOf } from '#contract/prefix';
import { clockTime, grouped } from '../format.ts';
import { type Loaded, POLL_MS, useLoaded } from '../loading.ts';
import { Link } from '../parts/text.tsx';
import { amend, linkTo, type Params } from '../route.ts';
import { deckard, gather, type QueueRow } from '../service.ts';
import { Found } from '../why/find.tsx';
import { groupsOf } from './groups.ts';
import { QueueTable } from './table.tsx';

const MAX_QUEUES = 20_000;

/** A listing costs Redis commands for each queue, so a long one is repeated less often. */
const POLL_MS_PER_QUEUE = 20;

const NONE = new Map<string, number>();

export function useQueues(queuePrefix?: string): Loaded<QueueRow[]> {
  return useLoaded(
    queuePrefix,
    (signal) =>
      gather(deckard.listQueues({ queuePrefix, limit: LIMITS.batchItems }, { signal }), MAX_QUEUES),
    { everyMs: ({ length }) => Math.max(POLL_MS, length * POLL_MS_PER_QUEUE) },
  );
}

interface Props {
  queues: Loaded<QueueRow[]>;
  /** By prefix. */
  dead?: Map<string, number>;
  params: Params;
}

export function Listing({ queues: { value, error, atMs }, dead = NONE, params }: Props): VNode {
  const { search = '', sort } = params;
  const name = search.trim();
  const groups = useMemo(() => groupsOf(value ?? [], dead, name, sort), [value, dead, name, sort]);
  const prefixes = useMemo(
    () => [...new Set([...dead.keys(), ...(value ?? []).map(({ queue }) => prefixOf(queue))])],
    [value, dead],
  );
  const findsId = value && name && (groups.length === 0 || params.byId);
  // Not while it is typed in, since the address lags behind the keys.
  const field = useRef<HTMLInputElement>(null);
  useEffect(() => {
    if (field.current && field.current !== document.activeElement) field.current.value = search;
  }, [search]);
  function findById(event: SubmitEvent): void {
    event.preventDefault();
    amend({ byId: 'yes' });
  }
  return (
    <section>
      <div class="tools">
        <form onSubmit={findById}>
          <input
            type="search"
            aria-label="Search queues, or for an id"
            placeholder="A queue's name, or a message's id ( / )"
            ref={field}
            defaultValue={search}
            onInput={({ currentTarget }) => amend({ search: currentTarget.value, byId: '' })}
          />{' '}
          {value && name && !findsId && <button type="submit">Find it as an id</button>}
        </form>
        {atMs && (
          <span class="faint">
            {value?.length === MAX_QUEUES && `Only the first ${grouped(MAX_QUEUES)} queues. `}
            Counted {clockTime(atMs)}
          </span>
        )}
      </div>
      {findsId && <Found prefixes={prefixes} id={search} />}
      {groups.length > 0 ? (
        <QueueTable groups={groups} sort={sort} search={name} />
      ) : (
        <p class={findsId ? 'faint' : 'card empty'}>
          {!value && (error ? 'The queues could not be listed.' : 'Loading…')}
          {value && !name && 'No queue here holds a message.'} {name && <ByName name={name} />}
        </p>
      )}
    </section>
  );
}

/** An empty queue is in no listing, and a token for some prefixes can make none. */
function ByName({ name }: { name: string }): VNode {
  return (
    <>
      If that is a name, open the queue <Link to={linkTo('queue', { name })}>{name}</Link> or the
      prefix <Link to={linkTo('prefix', { name: prefixOf(name) })}>{prefixOf(name)}</Link>.
    </>
  );
}
