/** Looks for an id among the messages and dead letters of some prefixes. */
import type { VNode } from 'preact';
import type { Explanation } from '#client';
import { pause } from '#contract/pause';
import { plural, spellingsOf } from '../format.ts';
import { useLoaded } from '../loading.ts';
import { Problem } from '../parts/problem.tsx';
import { Code, Link, Text } from '../parts/text.tsx';
import { linkTo } from '../route.ts';
import { deckard, gather } from '../service.ts';
import { Why } from './why.tsx';

/** A search reads each prefix's whole log, so it waits for typing to end, and keeps to a few. */
const TYPING_MS = 400;
const MAX_PREFIXES = 20;
const MAX_FOUND = 20;

async function* findIn(
  prefixes: string[],
  typed: string,
  signal: AbortSignal,
): AsyncGenerator<Explanation> {
  for (const id of spellingsOf(typed))
    for (const queuePrefix of prefixes)
      for await (const explanation of deckard.why({ queuePrefix, id }, { signal }))
        if (explanation.cause !== 'absent') yield explanation;
}

export function Found({ prefixes, id }: { prefixes: string[]; id: string }): VNode {
  const searched = prefixes.toSorted().slice(0, MAX_PREFIXES);
  const { value, error } = useLoaded([searched, id], async (signal) => {
    await pause(TYPING_MS, signal);
    return gather(findIn(searched, id, signal), MAX_FOUND);
  });
  return (
    <section aria-label="Found by id" class="card found">
      <Problem error={error} />
      {value?.map((explanation) => (
        <div key={`${explanation.queue}\n${explanation.id}`}>
          <p>
            <Link to={linkTo('queue', { name: explanation.queue, id: explanation.id ?? '' })}>
              {explanation.id ?? ''}
            </Link>{' '}
            <span class="faint">in</span> <Text>{explanation.queue}</Text>
          </p>
          <Why explanation={explanation} />
        </div>
      ))}
      {!value && !error && <p class="faint">Looking for that id…</p>}
      {value?.length === 0 && (
        <p class="faint">
          No message or dead letter has the id <Code>{id.trim()}</Code>. An id must be given in
          full.
        </p>
      )}
      {value?.length === MAX_FOUND && <p class="faint">These are the first {MAX_FOUND}.</p>}
      {prefixes.length > searched.length && (
        <p class="faint">
          {plural(prefixes.length - searched.length, 'other prefix', 'other prefixes')} went
          unsearched. Open one to search it.
        </p>
      )}
    </section>
  );
}
