export type { RunningServer } from './listener.ts';
export { startServer } from './server.ts';
