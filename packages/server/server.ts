import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { byToken, createApiHandler, errorReply, type Service } from '#api';
import { ApiError } from '#contract';
import { type ServerSettings, SettingsError } from '#runtime';
import { refuseForeign } from './browser-guard.ts';
import { respond, toEvent } from './gateway.ts';
import { keepHouse } from './scheduler.ts';

export interface RunningServer {
  url: string;
  /** Lets the requests and housekeeping under way finish. The engines stay open. */
  stop(): Promise<void>;
}

/** How long a stop waits for a client that is slow to send or to read. */
const STOP_GRACE_MS = 8000;

/** Longer than clients keep an idle connection, so that they are the ones to close it. */
const KEEP_ALIVE_MS = 65_000;

export async function startServer(
  context: Service,
  settings: Pick<ServerSettings, 'host' | 'port' | 'authToken' | 'taskDelaysMs'>,
): Promise<RunningServer> {
  const { host, port, authToken, taskDelaysMs } = settings;
  const handler = createApiHandler(context, { identify: byToken(authToken) });
  const stopping = new AbortController();

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    try {
      refuseForeign(request.headers, host);
      // A pull stops waiting once its client has gone, or the server is stopping.
      const getRemainingTimeInMillis = (): number =>
        stopping.signal.aborted || response.destroyed ? 0 : Infinity;
      const result = await handler(await toEvent(request), { getRemainingTimeInMillis });
      if (stopping.signal.aborted) response.setHeader('connection', 'close');
      respond(response, result);
    } catch (error) {
      // Anything else means that the client has gone.
      if (!(error instanceof ApiError)) return void response.destroy();
      response.setHeader('x-request-id', randomUUID());
      respond(response, errorReply(error));
    }
  }

  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, serve).listen(port, host);
  await once(server, 'listening').catch(({ code }: NodeJS.ErrnoException) => {
    throw new SettingsError(
      `cannot listen on ${host} port ${port} (${code}); set DECKARD_HTTP_HOST or DECKARD_HTTP_PORT`,
    );
  });
  const housekeeping = keepHouse(context, taskDelaysMs, stopping.signal);
  const hostInUrl = host.includes(':') ? `[${host}]` : host;

  return {
    url: `http://${hostInUrl}:${(server.address() as AddressInfo).port}`,
    async stop() {
      stopping.abort();
      const cutOff = setTimeout(() => server.closeAllConnections(), STOP_GRACE_MS);
      await Promise.all([new Promise((resolve) => server.close(resolve)), housekeeping]);
      clearTimeout(cutOff);
    },
  };
}
