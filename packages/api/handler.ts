import { ApiError, type FunctionName } from '#contract';
import { NOBODY, requireRight } from './access.ts';
import { byToken, type Identify } from './auth.ts';
import { type GatewayEvent, type GatewayResult, headerOf, methodOf, pathsOf } from './events.ts';
import { errorReply, failureReply } from './replies.ts';
import { ROUTES, type Route, type Serving } from './routes.ts';
import type { Invocation } from './scheduled.ts';
import { REQUEST_ID_LENGTH, type Service, telemetryOf } from './service.ts';

export type ApiHandler = (event: GatewayEvent, invocation?: Invocation) => Promise<GatewayResult>;

export interface HandlerOptions {
  /** Omitted, it serves every route. */
  only?: FunctionName;
  /** Omitted, every caller has every right. */
  identify?: Identify;
}

/** The handler never throws: whatever happens, the caller gets the contract's reply. */
export function createApiHandler(service: Service, options: HandlerOptions = {}): ApiHandler {
  const { only, identify = byToken(undefined) } = options;
  const served = ROUTES.filter(({ servedBy }) => only === undefined || servedBy === only);
  const routes = new Map(served.map((route) => [route.path, route]));

  const telemetry = telemetryOf(service);

  async function dispatch(
    route: Route | undefined,
    serving: Omit<Serving, 'caller'>,
  ): Promise<GatewayResult> {
    const { event, attributes } = serving;
    const caller = route?.needs === 'nothing' ? NOBODY : identify(event);
    attributes.caller = caller.name;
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
    return route.serve({ ...serving, caller });
  }

  return async (event, invocation) => {
    const route = pathsOf(event)
      .map((path) => routes.get(path))
      .find(Boolean);
    const requestId = event.requestContext.requestId ?? service.token(REQUEST_ID_LENGTH);
    const { context, attributes, end } = telemetry.watch(service, {
      kind: 'request',
      name: route?.path ?? 'unknown',
      requestId,
      header: (name) => headerOf(event, name),
    });
    attributes.caller = NOBODY.name;
    context.remainingMs = () => invocation?.getRemainingTimeInMillis() ?? Infinity;
    const reply = await dispatch(route, { context, event, telemetry, attributes }).catch(
      (error: unknown) => failureReply(error, context.log),
    );
    reply.headers['x-request-id'] = requestId;
    context.log.debug('Served a request', {
      path: event.rawPath ?? event.path,
      status: reply.statusCode,
    });
    await end(reply.statusCode >= 500, reply.statusCode);
    return reply;
  };
}
