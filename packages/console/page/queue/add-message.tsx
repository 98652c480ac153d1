import type { VNode } from 'preact';
import { parseRequest } from '#contract';
import { formatDuration } from '#contract/durations';
import { PREFIX_END } from '#contract/prefix';
import { durationIn, nameIn } from '../format.ts';
import { type ActionContext, AskedAction } from '../parts/asked-action.tsx';
import { deckard } from '../service.ts';
import { lookUp, toMinutes } from './lookup.ts';
import { ScheduleFields, scheduleIn } from './schedule.tsx';

const OVERWRITE = 'Overwrite a message that is there';

function payloadIn(text: string): string {
  try {
    if (text.trim() === '' || (text.trim().startsWith('{') && JSON.parse(text)))
      return text.trim() || 'null';
  } catch {}
  throw new Error('The payload must be a JSON object, such as {"depth": 1}');
}

async function add(doing: ActionContext, ownQueue?: string): Promise<string> {
  const { field, signal } = doing;
  const key = { queue: nameIn(field('queue'), ownQueue), id: nameIn(field('id')) };
  if (key.queue !== ownQueue && key.queue.endsWith(PREFIX_END))
    throw new Error(`The queue's name must go on after ${PREFIX_END}`);
  const delayMs = durationIn(field('delay'), 'The delay');
  const givenLifeMs = durationIn(field('ttl'), 'The time to live');
  if (givenLifeMs === 0)
    throw new Error('The time to live must be above 0. For none, empty the field');

  const overwrites = Boolean(field('overwrite'));
  const old = overwrites ? await lookUp(key, signal) : undefined;
  const lifeMs = givenLifeMs ?? old?.lifeMs;
  if (delayMs && lifeMs && delayMs >= lifeMs)
    throw new Error(
      `It would expire after ${formatDuration(lifeMs)}, before its delay has ended, and so never run`,
    );
  const reschedule = old && (delayMs !== undefined || !old.exists);
  const plain = JSON.stringify({
    ...key,
    delayMs,
    ttlMinutes: toMinutes(lifeMs),
    schedule: scheduleIn(doing),
    reschedule,
  });
  // Checked as text, so that no number in the payload is rounded unnoticed.
  const message = `${plain.slice(0, -1)},"payload":${payloadIn(field('payload'))}}`;
  const request = parseRequest('add', `{"messages":[${message}]}`);

  const reply = await deckard.call('add', { ...request, ifExists: overwrites ? 'update' : 'skip' });
  if (reply.skippedCount === 0)
    return reply.createdCount > 0 ? 'Added the message.' : 'Updated the message.';
  const why = (await lookUp(key, signal)).exists
    ? 'is in the queue already'
    : 'has finished, and is still remembered';
  throw new Error(`That id ${why}, so nothing was changed. To go ahead, tick “${OVERWRITE}”`);
}

/** A `prefix` only begins the queue's name. */
export function AddMessage({ queue, prefix }: { queue?: string; prefix?: string }): VNode {
  return (
    <AskedAction
      label="Add a message"
      title="Add a message"
      verb="Add"
      run={(doing) => add(doing, queue)}
    >
      <label>
        Queue
        <input name="queue" defaultValue={queue ?? (prefix && prefix + PREFIX_END)} required />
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
      <ScheduleFields />
      <label class="choice">
        <input type="checkbox" name="overwrite" />
        <span>
          {OVERWRITE} <span class="faint">with what is filled in above. It keeps the rest.</span>
        </span>
      </label>
    </AskedAction>
  );
}
