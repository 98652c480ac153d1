import type { Deckard } from '#client';
import { forward } from '#console/proxy';
import { createLog } from '#telemetry';
import { listen, type RunningServer } from './listener.ts';

/** Serves the console for a queue that is elsewhere. Only on loopback, since it lends out credentials. */
export function startConsoleProxy(deckard: Deckard, port: number): Promise<RunningServer> {
  const log = createLog({ logType: 'text', debug: false });
  return listen('127.0.0.1', port, (event) => forward(deckard, event), log, deckard.url);
}
