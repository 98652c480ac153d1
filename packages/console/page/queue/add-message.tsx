import type { VNode } from 'preact';
import { parseRequest } from '#contract';
import { durationIn } from '../format.ts';
import { type ActionContext, AskedAction } from '../parts/action.tsx';
import { deckard } from '../service.ts';

function payloadIn(text: string): string {
  try {
    if (text.trim() === '' || (text.trim().startsWith('{') && JSON.parse(text)))
      return text.trim() || 'null';
  } catch {}
  throw new Error('The payload must be a JSON object, such as {"depth": 1}');
}

async function add({ field }: ActionContext): Promise<string> {
  const lifeMs = durationIn(field('ttl'), 'The time to live');
  const plain = JSON.stringify({
    queue: field('queue'),
    id: field('id'),
    delayMs: durationIn(field('delay'), 'The delay'),
    ttlMinutes: lifeMs && lifeMs / 60_000,
  });
  // Checked as text, so that no number in the payload is rounded unnoticed.
  const request = parseRequest(
    'add',
    `{"messages":[${plain.slice(0, -1)},"payload":${payloadIn(field('payload'))}}]}`,
  );
  const { createdCount } = await deckard.call('add', request);
  return createdCount > 0
    ? 'Added the message.'
    : 'Updated the message, since its id was there already.';
}

export function AddMessage({ queue }: { queue?: string }): VNode {
  return (
    <AskedAction label="Add a message" title="Add a message" verb="Add" run={add}>
      <label>
        Queue
        <input name="queue" defaultValue={queue} required />
      </label>
      <label>
        Id
        <input name="id" required autocomplete="off" />
      </label>
      <label>
        Payload, as JSON
        <textarea name="payload" rows={5} placeholder='{"depth": 1}' spellcheck={false} />
      </label>
      <div class="fields">
        <label>
          Delay
          <input name="delay" placeholder="none, or such as 15m" />
        </label>
        <label>
          Time to live
          <input name="ttl" placeholder="for ever, or such as 7d" />
        </label>
      </div>
    </AskedAction>
  );
}
