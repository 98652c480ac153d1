import { ApiError, CALL_NAMES, type CallName, type Info, parseRequest } from '#contract';
import { type Context, call, health } from '#core';
import manifest from '#manifest' with { type: 'json' };
import { type Caller, type Need, type Right, requirePrefixes } from './access.ts';
import { bodyOf, type GatewayEvent, type GatewayResult } from './events.ts';
import { errorReply, jsonReply } from './replies.ts';

/** The Lambda functions that serve requests. Each refuses the routes of the others. */
export type FunctionName = 'add' | 'pull' | 'ack' | 'nack' | 'admin' | 'dlq';

export interface Route {
  method: 'GET' | 'POST';
  path: string;
  servedBy: FunctionName;
  needs: Need;
  serve(context: Context, event: GatewayEvent, caller: Caller): Promise<GatewayResult>;
}

const SERVED_BY: Record<CallName, FunctionName> = {
  add: 'add',
  pull: 'pull',
  ack: 'ack',
  'ack-batch': 'ack',
  extend: 'ack',
  nack: 'nack',
  'nack-batch': 'nack',
  release: 'nack',
  count: 'admin',
  remove: 'admin',
  'get-by-id': 'admin',
  'list-queues': 'admin',
  'list-messages': 'admin',
  purge: 'admin',
  'edit-queue': 'admin',
  'get-queue': 'admin',
  flush: 'admin',
  'dlq/read': 'dlq',
  'dlq/open': 'dlq',
  'dlq/commit': 'dlq',
  'dlq/redrive': 'dlq',
  'dlq/delete': 'dlq',
  'dlq/stats': 'dlq',
  'dlq/delete-reader': 'dlq',
};

const RIGHT_TO_USE: Record<FunctionName, Right> = {
  add: 'produce',
  pull: 'consume',
  ack: 'consume',
  nack: 'consume',
  admin: 'admin',
  dlq: 'dlq',
};

const INFO: Info = {
  version: manifest.version,
  capabilities: [
    'receipts',
    'batches',
    'extend',
    'release',
    'delay',
    'dlq',
    'dlq.clean_consumed',
    'prefix_pull',
    'flow_control',
    'reschedule',
    'wait',
    'listings',
  ],
};

function callRoute(name: CallName): Route {
  return {
    method: 'POST',
    path: `/v1/${name}`,
    servedBy: SERVED_BY[name],
    needs: RIGHT_TO_USE[SERVED_BY[name]],
    async serve(context, event, caller) {
      const request = parseRequest(name, bodyOf(event));
      requirePrefixes(caller, request);
      return jsonReply(await call(context, name, request));
    },
  };
}

async function serveHealth(context: Context): Promise<GatewayResult> {
  const report = await health(context);
  const down = (['cache', 'storage'] as const).filter((engine) => report[engine] === 'down');
  if (down.length === 0) return jsonReply(report);
  const message = `the ${down.join(' and the ')} ${down.length > 1 ? 'are' : 'is'} unavailable`;
  return errorReply(new ApiError('unavailable', message), report);
}

export const ROUTES: Route[] = [
  ...CALL_NAMES.map(callRoute),
  {
    method: 'GET',
    path: '/v1/info',
    servedBy: 'admin',
    needs: 'any',
    serve: async () => jsonReply(INFO),
  },
  { method: 'GET', path: '/health', servedBy: 'admin', needs: 'nothing', serve: serveHealth },
];
