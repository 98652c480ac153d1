import { ApiError } from '#contract';
import type { Context } from '#core';
import { NOBODY, requireRight } from './access.ts';
import { byToken, type Identify } from './auth.ts';
import { type GatewayEvent, type GatewayResult, methodOf, pathsOf } from './events.ts';
import { errorReply, failureReply } from './replies.ts';
import { type FunctionName, ROUTES } from './routes.ts';
import type { Invocation } from './scheduled.ts';

export type ApiHandler = (event: GatewayEvent, invocation?: Invocation) => Promise<GatewayResult>;

export interface HandlerOptions {
  /** Omitted, it serves every route. */
  only?: FunctionName;
  /** Omitted, every caller has every right. */
  identify?: Identify;
}

/** The handler never throws: whatever happens, the caller gets the contract's reply. */
export function createApiHandler(base: Context, options: HandlerOptions = {}): ApiHandler {
  const { only, identify = byToken(undefined) } = options;
  const served = ROUTES.filter(({ servedBy }) => only === undefined || servedBy === only);
  const routes = new Map(served.map((route) => [route.path, route]));

  async function dispatch(context: Context, event: GatewayEvent): Promise<GatewayResult> {
    const route = pathsOf(event)
      .map((path) => routes.get(path))
      .find(Boolean);
    const caller = route?.needs === 'nothing' ? NOBODY : identify(event);
    if (!route) {
      const known = served.map(({ path }) => path).join(', ');
      throw new ApiError('unknown_route', `no such route; there are ${known}`);
    }
    if (methodOf(event) !== route.method) {
      const reply = errorReply(
        new ApiError('method_not_allowed', `${route.path} takes ${route.method}`),
      );
      reply.headers.allow = route.method;
      return reply;
    }
    requireRight(caller, route.needs);
    return route.serve(context, event, caller);
  }

  return async (event, invocation) => {
    const remainingMs = (): number => invocation?.getRemainingTimeInMillis() ?? Infinity;
    const log = base.log.with({ request_id: event.requestContext?.requestId });
    const reply = await dispatch({ ...base, log, remainingMs }, event).catch((error: unknown) =>
      failureReply(error, log),
    );
    log.debug('Served a request', { path: event.rawPath ?? event.path, status: reply.statusCode });
    return reply;
  };
}
