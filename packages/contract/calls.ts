import type * as z from 'zod/mini';
import * as dlqReplies from './dlq-replies.ts';
import * as dlqRequests from './dlq-requests.ts';
import * as replies from './replies.ts';
import * as requests from './requests.ts';

interface Call<In, Out> {
  summary: string;
  request: z.ZodMiniType<In>;
  reply: z.ZodMiniType<Out>;
}

function call<In, Out>(
  summary: string,
  request: z.ZodMiniType<In>,
  reply: z.ZodMiniType<Out>,
): Call<In, Out> {
  return { summary, request, reply };
}

/** Everything served at `POST /v1/<name>`. */
export const CALLS = {
  add: call('Add messages, or update those that exist', requests.add, replies.add),
  pull: call('Lease the messages with the lowest scores', requests.pull, replies.pull),
  ack: call('Settle a delivery that went well', requests.ack, replies.settle),
  nack: call('Settle a delivery that failed', requests.nack, replies.settle),
  'ack-batch': call('Ack many deliveries', requests.ackBatch, replies.settleBatch),
  'nack-batch': call('Nack many deliveries', requests.nackBatch, replies.settleBatch),
  extend: call('Renew leases and save breakpoints', requests.extend, replies.leaseBatch),
  release: call('Hand deliveries back untouched', requests.release, replies.leaseBatch),
  count: call('Count messages in any state', requests.count, replies.count),
  remove: call('Remove messages in any state', requests.remove, replies.remove),
  'get-by-id': call('Read one message without leasing it', requests.getById, replies.getById),
  'list-queues': call(
    'List the queues that hold messages',
    requests.listQueues,
    replies.listQueues,
  ),
  'list-messages': call(
    "List a queue's messages without leasing them",
    requests.listMessages,
    replies.listMessages,
  ),
  purge: call("Remove all of a queue's messages", requests.purge, replies.purge),
  import: call(
    'Create messages with their history, sparing those that exist',
    requests.importing,
    replies.importing,
  ),
  'edit-queue': call(
    "Change a queue's or a prefix's settings",
    requests.editQueue,
    replies.editQueue,
  ),
  'get-queue': call("Read a queue's or a prefix's settings", requests.getQueue, replies.getQueue),
  flush: call('Empty everything, on in-memory engines only', requests.nothing, replies.success),
  'dlq/read': call('Read dead letters, oldest first', dlqRequests.read, dlqReplies.read),
  'dlq/open': call("Take up a reader's saved position", dlqRequests.open, dlqReplies.open),
  'dlq/commit': call('Mark dead letters as consumed', dlqRequests.commit, dlqReplies.commit),
  'dlq/redrive': call('Requeue dead letters', dlqRequests.redrive, dlqReplies.redrive),
  'dlq/delete': call('Delete dead letters', dlqRequests.remove, dlqReplies.remove),
  'dlq/list-logs': call(
    'List the dead-letter logs that hold entries',
    dlqRequests.logs,
    dlqReplies.logs,
  ),
  'dlq/stats': call('Measure a dead-letter log', dlqRequests.stats, dlqReplies.stats),
  'dlq/delete-reader': call('Forget a saved position', dlqRequests.deleteReader, replies.success),
};

export type CallName = keyof typeof CALLS;
export type Request<Name extends CallName> = z.output<(typeof CALLS)[Name]['request']>;
export type Reply<Name extends CallName> = z.output<(typeof CALLS)[Name]['reply']>;

export const CALL_NAMES = Object.keys(CALLS) as CallName[];
