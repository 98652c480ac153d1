import type { VNode } from 'preact';
import type { Explanation, Message } from '#client';
import { spellingsOf } from '../format.ts';
import { POLL_MS, useLoaded } from '../loading.ts';
import { Dialog } from '../parts/dialog.tsx';
import { MessageDetails, StateBadge } from '../parts/message-details.tsx';
import { Problem } from '../parts/problem.tsx';
import { Text, Time } from '../parts/text.tsx';
import { amend } from '../route.ts';
import { deckard } from '../service.ts';
import { Why } from '../why/why.tsx';
import { MessageActions } from './actions.tsx';
import { explain, type Key } from './lookup.ts';
import { EditSchedule } from './schedule.tsx';

interface Opened {
  message: Message | null;
  explanation: Explanation;
}

async function open({ queue, id: typed }: Key, signal: AbortSignal): Promise<Opened | undefined> {
  let opened: Opened | undefined;
  for (const id of spellingsOf(typed)) {
    const [{ message }, explanation] = await Promise.all([
      deckard.getById({ queue, id }, { signal }),
      explain({ queue, id }, signal),
    ]);
    opened = { message, explanation };
    if (explanation.cause !== 'absent') break;
  }
  return opened;
}

export function OneMessage(key: Key): VNode {
  const { value, error } = useLoaded(key, (signal) => open(key, signal), {
    // Looking for one that is not there reads the whole dead-letter log.
    everyMs: (opened) => (opened?.message ? POLL_MS : 0),
  });
  const message = value?.message;
  const close = (): void => amend({ id: '' });
  return (
    <Dialog title={<Text>{value?.explanation.id ?? key.id}</Text>} isWide onClose={close}>
      <Problem error={error} />
      {value ? <Why explanation={value.explanation} /> : !error && <p>Loading…</p>}
      {message && (
        <MessageDetails
          message={message}
          facts={{
            State: <StateBadge message={message} />,
            [message.state === 'leased' ? 'Lease ends' : 'Next run']: message.dueAtMs && (
              <Time atMs={message.dueAtMs} inFull />
            ),
          }}
        />
      )}
      <footer>
        {message && <EditSchedule message={message} />}
        {message && <MessageActions message={message} />}
        <button type="button" onClick={close}>
          Close
        </button>
      </footer>
    </Dialog>
  );
}
