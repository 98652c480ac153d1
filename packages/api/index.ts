export { bodyTooLarge, type GatewayEvent, type GatewayResult } from './events.ts';
export { type ApiHandler, createApiHandler } from './handler.ts';
export { errorReply } from './replies.ts';
export { type FunctionName, ROUTES } from './routes.ts';
export { createTaskHandler, type TaskHandler } from './scheduled.ts';
