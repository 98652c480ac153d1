/** Fetches what explain.ts needs. */
import { prefixOf } from '#contract/prefix';
import { BATCH_ITEMS } from '../batches.ts';
import type { CallOptions, Connection } from '../connection.ts';
import { allDeadLetters, pagesOf } from '../pages.ts';
import type { DeadLetter, Message, ReplyOf } from '../types.ts';
import {
  type Explanation,
  explainAbsence,
  explainDeadLetter,
  explainMessage,
  explainQueue,
} from './explain.ts';

export interface Question {
  /** One of these two. */
  queue?: string;
  queuePrefix?: string;
  /** Omitted: one answer for each queue. */
  id?: string;
}

interface Inquiry extends Question {
  connection: Connection;
  options: CallOptions | undefined;
  prefix: string;
  isPrefixPaused: boolean;
}

export async function* why(
  connection: Connection,
  question: Question,
  options?: CallOptions,
): AsyncGenerator<Explanation> {
  const { queue, queuePrefix, id } = question;
  const prefix = queuePrefix ?? prefixOf(queue ?? '');
  const { configuration } = await connection.call('get-queue', { queuePrefix: prefix }, options);
  const inquiry = {
    ...question,
    connection,
    options,
    prefix,
    isPrefixPaused: configuration.paused,
  };
  let hasAnswered = false;
  for await (const explanation of id === undefined ? aboutQueues(inquiry) : aboutId(inquiry, id)) {
    hasAnswered = true;
    yield explanation;
  }
  if (!hasAnswered) yield explainAbsence(queue ?? prefix, id ?? null);
}

async function* aboutQueues(inquiry: Inquiry): AsyncGenerator<Explanation> {
  const { connection, options, queue, queuePrefix, isPrefixPaused } = inquiry;
  const listing = { queue, queuePrefix, limit: BATCH_ITEMS };
  for await (const { queues, nowMs } of pagesOf(connection, 'list-queues', listing, options)) {
    for (const row of queues) {
      // Asking each of a prefix's queues for its next message would take a call each.
      const next = queue && row.ready === 0 ? await nextLocked(inquiry) : undefined;
      yield explainQueue(row, next, { nowMs, isPrefixPaused });
    }
  }
}

async function nextLocked({ connection, options, queue }: Inquiry): Promise<Message | undefined> {
  const request = { queue, state: 'locked', limit: 1 } as const;
  return (await connection.call('list-messages', request, options)).messages[0];
}

/** The log is searched only if no queue holds the id. */
async function* aboutId(inquiry: Inquiry, id: string): AsyncGenerator<Explanation> {
  const { connection, options, prefix, isPrefixPaused } = inquiry;
  const look = (queue: string): Promise<ReplyOf<'list-queues'>> =>
    connection.call('list-queues', { queue }, options);
  let isQueued = false;
  for await (const message of messagesWith(inquiry, id)) {
    const {
      queues: [row],
      nowMs,
    } = await look(message.queue);
    isQueued ||= row !== undefined;
    if (row) yield explainMessage(message, row, { nowMs, isPrefixPaused });
  }
  if (isQueued) return;

  const latest = new Map<string, DeadLetter>();
  const filter = { queuePrefix: prefix, queue: inquiry.queue, id };
  for await (const letter of allDeadLetters(connection, filter, options))
    latest.set(letter.message.queue, letter);
  for (const [queue, letter] of latest) yield explainDeadLetter(letter, (await look(queue)).nowMs);
}

async function* messagesWith(
  { connection, options, queue, prefix }: Inquiry,
  id: string,
): AsyncGenerator<Message> {
  if (queue !== undefined) {
    const { message } = await connection.call('get-by-id', { queue, id }, options);
    return message ? yield message : undefined;
  }
  for await (const page of pagesOf(connection, 'find', { queuePrefix: prefix, id }, options))
    yield* page.messages;
}
