/** An HTTP server that shows the console, and hands every other request to a handler as an event. */
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { type ApiHandler, failureReply } from '#api';
import { consolePage, isPublic } from '#console/serve-page';
import type { Log } from '#core';
import { addressOf, STOP_GRACE_MS } from '#runtime/listening';
import { refuseOtherSites } from './browser-guard.ts';
import { respond, toEvent } from './gateway.ts';

export interface RunningServer {
  url: string;
  /** Lets the work under way finish. */
  stop(): Promise<void>;
}

/** For a console whose queue is not here. */
interface Proxying {
  /** The address that the console shows. */
  target: string;
  /** Throws unless this Authorization header may use it. */
  admit(authorization?: string): void;
}

/** Longer than clients keep an idle connection, so that they are the ones to close it. */
const KEEP_ALIVE_MS = 65_000;

export async function listen(
  host: string,
  port: number,
  handler: ApiHandler,
  log: Log,
  proxying?: Proxying,
): Promise<RunningServer> {
  let isStopping = false;

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    try {
      refuseOtherSites(request.headers, host);
      if (!isPublic(request)) proxying?.admit(request.headers.authorization);
      // A pull stops waiting once its client has gone, or the server is stopping.
      const getRemainingTimeInMillis = (): number =>
        isStopping || response.destroyed ? 0 : Infinity;
      const result = await (consolePage(request, proxying?.target ?? '') ??
        handler(await toEvent(request), { getRemainingTimeInMillis }));
      if (isStopping) response.setHeader('connection', 'close');
      respond(response, result);
    } catch (error) {
      // A client that leaves in the middle of its request is no fault, and cannot be answered.
      if (response.destroyed || request.errored) return;
      const requestId = randomUUID();
      response.setHeader('x-request-id', requestId);
      respond(response, failureReply(error, log.with({ request_id: requestId })));
    }
  }

  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, serve).listen(port, host);
  await once(server, 'listening');
  return {
    url: `http://${addressOf(host, (server.address() as AddressInfo).port)}`,
    async stop() {
      isStopping = true;
      const cutOff = setTimeout(() => server.closeAllConnections(), STOP_GRACE_MS);
      await new Promise((resolve) => server.close(resolve));
      clearTimeout(cutOff);
    },
  };
}
