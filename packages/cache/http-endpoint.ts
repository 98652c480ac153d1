/** Posts to one address over kept connections. Not `fetch`, whose idle connections cannot be closed. */
import http from 'node:http';
import https from 'node:https';
import { MAX_IDLE_MS, Reconnecting, wasReset } from '#core';

export interface HttpReply {
  status: number;
  headers: http.IncomingHttpHeaders;
  text: string;
}

export interface HttpEndpoint {
  /** Sends the request once. */
  post(headers: http.OutgoingHttpHeaders, body: string): Promise<HttpReply>;
  close(): Promise<void>;
}

export function httpEndpoint(url: string, timeoutMs: number): HttpEndpoint {
  const { Agent, request } = /^https:/i.test(url) ? https : http;
  const agents = new Reconnecting({
    open: () => new Agent({ keepAlive: true, timeout: MAX_IDLE_MS }),
    close: (agent) => agent.destroy(),
  });
  return {
    post: (headers, body) =>
      agents.use(
        (agent, discard) =>
          new Promise((resolve, reject) => {
            const signal = AbortSignal.timeout(timeoutMs);
            function fail(error: Error): void {
              if (wasReset(error)) discard();
              reject(signal.aborted ? new Error(`timed out after ${timeoutMs} ms`) : error);
            }
            request(url, { method: 'POST', agent, headers, signal }, (response) => {
              const reply = {
                status: response.statusCode ?? 0,
                headers: response.headers,
                text: '',
              };
              response.setEncoding('utf8').on('data', (part: string) => {
                reply.text += part;
              });
              response.on('end', () => resolve(reply)).on('error', fail);
            })
              .on('error', fail)
              .end(body);
          }),
      ),
    close: () => agents.close(),
  };
}
