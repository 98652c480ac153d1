/** Posts to one address over kept connections. Not `fetch`, whose idle connections cannot be closed. */
import http from 'node:http';
import https from 'node:https';
import { urlToHttpOptions } from 'node:url';
import { MAX_IDLE_MS, Reconnecting, wasReset } from '#core';

export interface HttpReply {
  status: number;
  headers: http.IncomingHttpHeaders;
  text: string;
}

export interface HttpEndpoint {
  /** Sends the request once. */
  post(
    headers: http.RequestOptions['headers'],
    body: string,
    timeoutMs: number,
  ): Promise<HttpReply>;
  close(): Promise<void>;
}

export function httpEndpoint(url: string, maxSockets = Infinity): HttpEndpoint {
  const { protocol, hostname, port, path, auth } = urlToHttpOptions(new URL(url));
  const { Agent, request } = protocol === 'https:' ? https : http;
  const agents = new Reconnecting({
    // The timeout closes the sockets of a burst while lighter traffic keeps the agent in use.
    open: () => new Agent({ keepAlive: true, timeout: MAX_IDLE_MS, maxSockets }),
    close: (agent) => agent.destroy(),
  });
  return {
    post: (headers, body, timeoutMs) =>
      agents.use(
        (agent, discard) =>
          new Promise((resolve, reject) => {
            const outgoing = request({
              hostname,
              port,
              path,
              auth,
              method: 'POST',
              agent,
              headers,
            });
            const timer = setTimeout(() => {
              reject(new Error(`timed out after ${Math.round(timeoutMs)} ms`));
              outgoing.destroy();
            }, timeoutMs);
            function fail(error: Error): void {
              clearTimeout(timer);
              if (wasReset(error)) discard();
              reject(error);
            }
            outgoing.on('response', (response) => {
              let text = '';
              response.setEncoding('utf8').on('data', (part: string) => {
                text += part;
              });
              response.on('error', fail).on('end', () => {
                clearTimeout(timer);
                resolve({ status: response.statusCode ?? 0, headers: response.headers, text });
              });
            });
            outgoing.on('error', fail).end(body);
          }),
      ),
    close: () => agents.close(),
  };
}

export function jsonOf({ text }: HttpReply): object {
  try {
    return Object(JSON.parse(text));
  } catch {
    // The parser's own message quotes the reply.
    throw new Error('the reply is not JSON');
  }
}
