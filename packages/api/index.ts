export { meets, RIGHTS, type Right } from './access.ts';
export { byAuthorizer, byIam, byToken, checkingToken, digestOf } from './auth.ts';
export { type AuthorizerHandler, createAuthorizer, parseToken, parseTokens } from './authorizer.ts';
export { bodyOf, bodyTooLarge, type GatewayEvent, type GatewayResult, methodOf } from './events.ts';
export { type ApiHandler, createApiHandler } from './handler.ts';
export { errorReply, jsonReply, textReply } from './replies.ts';
export { type FunctionName, ROUTES, type Route } from './routes.ts';
export { createTaskHandler, type Invocation, runWatched, type TaskHandler } from './scheduled.ts';
export type { Service } from './service.ts';
