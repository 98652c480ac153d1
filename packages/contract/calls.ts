import type * as z from 'zod/mini';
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
  ack: call('Settle a delivery that went well', requests.settle, replies.settle),
  nack: call('Settle a delivery that failed', requests.settle, replies.settle),
  'ack-batch': call('Ack many deliveries', requests.settleBatch, replies.settleBatch),
  'nack-batch': call('Nack many deliveries', requests.settleBatch, replies.settleBatch),
  extend: call('Renew leases and save breakpoints', requests.extend, replies.leaseBatch),
  release: call('Hand deliveries back untouched', requests.release, replies.leaseBatch),
  count: call('Count messages in any state', requests.count, replies.count),
  remove: call('Remove messages in any state', requests.remove, replies.remove),
  'get-by-id': call('Read one message without leasing it', requests.getById, replies.getById),
  'edit-queue': call("Change a queue's settings", requests.editQueue, replies.editQueue),
  'get-queue': call("Read a queue's settings", requests.getQueue, replies.getQueue),
  flush: call('Empty everything, on in-memory engines only', requests.nothing, replies.flush),
};

export type CallName = keyof typeof CALLS;
export type Request<Name extends CallName> = z.output<(typeof CALLS)[Name]['request']>;
export type Reply<Name extends CallName> = z.output<(typeof CALLS)[Name]['reply']>;

export const CALL_NAMES = Object.keys(CALLS) as CallName[];
