/** How messages are shown. */
import type { Message } from '#client';
import { scheduleText } from '#client/schedule-text';
import type { Columns } from './output.ts';
import { relative, shortened } from './text.ts';

const contentOf = ({ payload, stringPayload, description }: Message): string =>
  shortened(
    Object.keys(payload).length > 0 ? JSON.stringify(payload) : stringPayload || description,
  );

const stateOf = ({ state, dueAtMs }: Message): string =>
  state === 'locked' && dueAtMs === null ? 'parked' : state;

const deferralOf = ({ deferralReason }: Message): string =>
  deferralReason === null ? '' : deferralReason || 'no reason given';

export const LISTED: Columns<Message> = {
  ID: ({ id }) => id,
  STATE: stateOf,
  DUE: ({ dueAtMs }) => relative(dueAtMs),
  SCORE: ({ score }) => score,
  ATTEMPT: ({ attempt }) => attempt,
  CONTENT: contentOf,
};

export const PULLED: Columns<Message> = {
  QUEUE: ({ queue }) => queue,
  ID: ({ id }) => id,
  ATTEMPT: ({ attempt }) => attempt,
  RECEIPT: ({ receipt }) => receipt,
  BREAKPOINT: ({ breakpoint }) => shortened(breakpoint),
  CONTENT: contentOf,
};

export const LISTED_WITH_QUEUE: Columns<Message> = { QUEUE: ({ queue }) => queue, ...LISTED };

export const FOUND: Columns<Message> = {
  QUEUE: ({ queue }) => queue,
  STATE: stateOf,
  DUE: ({ dueAtMs }) => relative(dueAtMs),
  'LAST ACK': ({ lastAckAtMs }) => relative(lastAckAtMs),
  'LAST NACK': ({ lastNackAtMs }) => relative(lastNackAtMs),
  REASON: (message) =>
    shortened(
      message.deferralReason === null ? message.lastReason : `deferred: ${deferralOf(message)}`,
    ),
};

export function detailsOf(message: Message): unknown[][] {
  const { diagnostics } = message;
  const json = (map: object): string => (Object.keys(map).length > 0 ? JSON.stringify(map) : '');
  const rows = Object.entries({
    queue: message.queue,
    id: message.id,
    state: stateOf(message),
    due: relative(message.dueAtMs),
    schedule: scheduleText(message),
    created: relative(message.createdAtMs),
    expires: relative(message.expiresAtMs),
    score: message.score,
    attempt: message.attempt,
    timeouts: message.timeouts || '',
    acks: `${diagnostics.acks} (${diagnostics.consecutiveAcks} in a row)`,
    nacks: `${diagnostics.nacks} (${diagnostics.consecutiveNacks} in a row)`,
    last_ack: relative(message.lastAckAtMs),
    last_nack: relative(message.lastNackAtMs),
    last_reason: message.lastReason,
    deferred: deferralOf(message),
    run_id: message.runId,
    breakpoint: message.breakpoint,
    description: message.description,
    payload: json(message.payload),
    string_payload: message.stringPayload,
    metadata: json(message.metadata),
  });
  return rows.filter(([, value]) => value !== '');
}
