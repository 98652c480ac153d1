import { ApiError, CALL_NAMES, type CallName, type Info, parseRequest } from '#contract';
import { type Context, call, health } from '#core';
import manifest from '#manifest' with { type: 'json' };
import type { Telemetry, Watch } from '#telemetry';
import { type Caller, firstQueueIn, type Need, type Right, requirePrefixes } from './access.ts';
import { bodyOf, type GatewayEvent, type GatewayResult } from './events.ts';
import { errorReply, jsonReply, textReply } from './replies.ts';

/** The Lambda functions that serve requests. Each refuses the routes of the others. */
export type FunctionName = 'add' | 'pull' | 'ack' | 'nack' | 'admin' | 'dlq';

export interface Serving {
  context: Context;
  event: GatewayEvent;
  caller: Caller;
  telemetry: Telemetry;
  attributes: Watch['attributes'];
}

export interface Route {
  method: 'GET' | 'POST';
  path: string;
  servedBy: FunctionName;
  needs: Need;
  serve(serving: Serving): Promise<GatewayResult>;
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
  import: 'admin',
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
  'dlq/list-logs': 'dlq',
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
    'metrics',
    'import',
  ],
};

function callRoute(name: CallName): Route {
  return {
    method: 'POST',
    path: `/v1/${name}`,
    servedBy: SERVED_BY[name],
    needs: RIGHT_TO_USE[SERVED_BY[name]],
    async serve({ context, event, caller, attributes }) {
      const request = parseRequest(name, bodyOf(event));
      attributes.queue = firstQueueIn(request);
      requirePrefixes(caller, request);
      return jsonReply(await call(context, name, request));
    },
  };
}

async function serveMetrics({ context, caller, telemetry }: Serving): Promise<GatewayResult> {
  requirePrefixes(caller, {});
  return textReply(await telemetry.expose(context), 'text/plain; version=0.0.4; charset=utf-8');
}

async function serveHealth({ context }: Serving): Promise<GatewayResult> {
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
  { method: 'GET', path: '/metrics', servedBy: 'admin', needs: 'metrics', serve: serveMetrics },
  { method: 'GET', path: '/health', servedBy: 'admin', needs: 'nothing', serve: serveHealth },
];
